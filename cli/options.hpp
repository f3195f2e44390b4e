#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/dataset.hpp"
#include "tangentia/forecast.hpp"
#include "tangentia/scaling.hpp"

// What the user typed. An absent value leaves the library's default in force.

namespace tangentia::cli {

enum class Command { forecast, kernel, spectrum };
enum class Preset { ntk, two_layer, standard };

struct DataFlags {
  io::ReadOptions read;
  std::optional<Scaling> scale;
  std::string test_file;
  std::string test_labels_file;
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
};

struct LearningFlags {
  std::optional<double> learning_rate;
  std::optional<Index> steps;
  std::optional<double> tolerance;
  std::vector<Index> at;
  std::optional<Loss> loss;
  std::optional<Precision> precision;
};

struct Options {
  Command command = Command::forecast;
  DataFlags data;
  NetworkFlags network;
  LearningFlags learning;
  KernelOptions kernel;
  std::optional<double> accuracy;
  std::optional<Index> max_products;
  std::optional<Index> top;
  std::optional<Index> dense_limit;
  std::string out;
  bool json = false;
  int threads = 0;
  double memory = 0;
  std::string instruction_set;
};

/// Returns nothing once it has printed the help or the version. Bad usage throws
/// std::invalid_argument.
std::optional<Options> parse_options(int count, char** arguments);

/// Sets `target` if the flag was given.
template <class T, class U>
void take(T& target, const std::optional<U>& flag) {
  if (flag) target = *flag;
}

}  // namespace tangentia::cli
