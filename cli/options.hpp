#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/dataset.hpp"
#include "io/errors.hpp"
#include "io/text.hpp"
#include "tangentia/forecast.hpp"
#include "tangentia/presets.hpp"
#include "tangentia/scaling.hpp"
#include "tangentia/synthetic.hpp"
#include "tangentia/train.hpp"

// What the user typed. An absent value leaves the library's default in force.

namespace tangentia::cli {

inline constexpr Index kInfinitelyMany = -1;

inline constexpr std::string_view kStandardOutput = "-";

struct SphereFlags {
  std::optional<Index> dimension;
  std::optional<Index> samples;  ///< May be kInfinitelyMany.
  bool grid = false;
  std::vector<Arc> arcs;
  std::optional<Index> rotate;
  std::string target;
  std::optional<Index> polynomial;
  Index test_samples = 0;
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

struct LearningFlags {
  std::optional<double> learning_rate;
  std::optional<Index> steps;
  std::optional<double> tolerance;
  std::vector<Index> at;
  std::optional<Loss> loss;
  std::optional<Precision> precision;
  std::optional<double> target_loss;
  std::optional<Optimizer> optimizer;
  std::optional<double> momentum;
  std::optional<Index> batch_size;
  std::optional<Engine> engine;
};

struct Options {
  /// Each flag that was given, with its values.
  std::map<std::string, std::vector<std::string>> given;

  std::vector<std::string> arguments;  ///< As they were typed, from the command's name on.

  DataFlags data;
  NetworkSettings network;
  LearningFlags learning;
  KernelOptions kernel;
  std::optional<double> accuracy;
  std::optional<Index> max_products;
  std::optional<Index> top;
  std::optional<Index> dense_limit;
  std::optional<Index> max_frequency;
  std::string kernel_formula;
  bool basri_convention = false;
  std::optional<double> delta;
  std::optional<Index> degree;
  bool verify = false;
  bool trust = true;
  Monitors monitors;
  std::vector<Index> snapshots;
  std::vector<Index> frequencies;
  std::optional<Index> repeats;
  std::optional<Index> fit_from;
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

  /// The others print and write nothing.
  [[nodiscard]] bool is_first_rank() const { return ranks == nullptr || ranks->own() == 0; }
  [[nodiscard]] bool wants_charts() const {
    return !(report.empty() && plot.empty() && csv.empty());
  }
};

}  // namespace tangentia::cli
