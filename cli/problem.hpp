#pragma once

#include "answer.hpp"
#include "options.hpp"
#include "tangentia/bounds.hpp"

namespace tangentia::cli {

/// The network and the scaled data that the flags describe.
struct Problem {
  Network network;
  Matrix x;
  Matrix y;
  Matrix test_x;  ///< Without rows if there are no test points.
  Matrix test_y;
  bool classes = false;
  std::vector<std::string> class_names;
  std::optional<Scaler> target_scaler;
  Index grid_rows = 0;  ///< Of an image, or 1 for a signal.
  Index grid_cols = 0;
  /// Where the points were among their file's rows of data or pixels, or among those drawn.
  std::vector<Index> rows;
  std::vector<Index> test_rows;
  Matrix on_sphere;  ///< The points before scaling or turning, if they lay on a sphere then.

  /// Where frequencies are measured. Without rows if the points lie on no sphere.
  [[nodiscard]] MatrixView sphere_points() const;
};

/// The sphere and the target's frequencies, if there are any. Keeps a view of the problem.
std::optional<SphereData> sphere_data(const Problem& problem, const DataFlags& flags,
                                      Answer& answer);

void refuse_flags(const Options& options, std::initializer_list<const char*> flags,
                  std::string_view reason);
void refuse_network_flags(const Options& options, std::string_view instead);
/// Refuses the flags that choose points or read a file.
void refuse_point_flags(const Options& options, std::string_view reason);

/// Adds the `--label-noise`, if there is any, to the training target.
void add_label_noise(const DataFlags& flags, Problem& problem);

/// Adds what it did to the answer's notes. Without `needs_target`, y has no columns.
Problem load_problem(const Options& options, bool needs_target, Answer& answer);

/// Refuses an output path that is one of the input files, or whose folder does not exist.
void check_output(const std::string& path, const Options& options);

/// The same for an `--out` that takes a matrix.
void check_npy_output(const Options& options);

/// Refuses a list of steps whose curve would not fit in memory, in the forms that it is wanted in.
/// Each step takes as much as `numbers` of them.
void check_curve_memory(const Options& options, Index numbers);

}  // namespace tangentia::cli
