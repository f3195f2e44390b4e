#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/dataset.hpp"
#include "tangentia/forecast.hpp"
#include "tangentia/scaling.hpp"
#include "tangentia/synthetic.hpp"
#include "tangentia/train.hpp"

// What the user typed. An absent value leaves the library's default in force.

namespace tangentia::cli {

enum class Preset { ntk, two_layer, standard };

inline constexpr Index kInfinitelyMany = -1;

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
};

struct NetworkFlags {
  std::optional<Preset> preset;
  std::optional<Index> depth;
  std::optional<Index> width;
  std::optional<double> weight_std;
  std::optional<double> bias_std;
  std::optional<TwoLayerBias> bias;
  std::optional<double> output_scale;
  bool residual = false;
  std::vector<std::string> freeze;
  std::optional<Start> start;
  std::uint64_t seed = 0;

  /// If not, a command may choose a two-layer network that suits it.
  [[nodiscard]] bool names_a_family() const { return preset || depth || bias_std || residual; }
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

  DataFlags data;
  NetworkFlags network;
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
  Monitors monitors;
  std::vector<Index> snapshots;
  std::vector<Index> frequencies;
  std::optional<Index> repeats;
  std::optional<Index> fit_from;
  std::string checkpoint;

  std::string out;
  bool json = false;
  int threads = 0;
  double memory = 0;
  std::string instruction_set;
};

/// Sets `target` if the flag was given.
template <class T, class U>
void take(T& target, const std::optional<U>& flag) {
  if (flag) target = *flag;
}

}  // namespace tangentia::cli
