#pragma once

#include <map>

#include "io/dataset.hpp"
#include "io/text.hpp"
#include "tangentia/synthetic.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::cli {

using workflow::Answer;

inline constexpr Index kInfinitelyMany = -1;

inline constexpr std::string_view kStandardOutput = "-";

struct SphereFlags {
  std::optional<Index> dimension;
  std::optional<Index> samples;  ///< May be kInfinitelyMany.
  bool grid = false;
  std::vector<Arc> arcs;
  std::optional<Index> rotate;
  std::string density;
  std::string target;
  std::optional<Index> polynomial;
  Index test_samples = 0;

  [[nodiscard]] Sphere sphere() const { return {dimension.value_or(2), 1, rotate.value_or(0)}; }
};

struct DataFlags {
  io::ReadOptions read;
  SphereFlags sphere;
  std::optional<Scaling> scale;
  std::optional<double> label_noise;
  std::string test_file;
  std::string test_labels_file;
  std::optional<double> holdout;
  std::optional<double> default_holdout;  ///< Of a command that needs test points.
};

/// What the user typed.
struct Options {
  std::vector<std::string> arguments;                     ///< From the command's name on.
  std::map<std::string, std::vector<std::string>> given;  ///< Each flag, with its texts.

  workflow::Given values;  ///< Of the workflow's own options.
  workflow::Given network;
  DataFlags data;
  std::string kernel_formula;
  std::string checkpoint;

  std::string experiment;
  bool list = false;
  bool full = false;
  bool tiny = false;

  std::string out;
  std::string report;
  std::string plot;
  std::string csv;
  bool json = false;
  int threads = 0;
  double memory = 0;
  std::string instruction_set;

  const Ranks* ranks = nullptr;

  [[nodiscard]] std::uint64_t seed() const {
    return (network.has("seed") ? network : values).get<std::uint64_t>("seed").value_or(0);
  }
  /// Refuses those of the flags that were given.
  void refuse_any(std::initializer_list<const char*> flags, std::string_view reason) const {
    for (const char* flag : flags) {
      if (given.contains(flag)) refuse("{} {}", flag, reason);
    }
  }
  /// The others print and write nothing.
  [[nodiscard]] bool is_first_rank() const { return ranks == nullptr || ranks->own() == 0; }
};

}  // namespace tangentia::cli
