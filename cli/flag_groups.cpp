#include "flags.hpp"

namespace tangentia::cli {

void add_file_flags(FlagList& list, DataFlags& data) {
  io::ReadOptions& read = data.read;
  Flags flags(list, "Data");
  flags.text("FILE", "", read.file, "A table (CSV, TSV), npy, npz, IDX, libsvm, PNG or JPEG file");
  flags.text("--labels", "FILE", read.labels_file, "Targets in a file of their own");
  flags.list("--label", "COLUMNS", read.label, "Target columns, by name or position [the last]");
  flags.list("--features", "COLUMNS", read.features, "Input columns [all the others]");
  flags.list("--ignore", "COLUMNS", read.ignore, "Columns to leave out");
  flags.toggle("--classes", read.classes, "Treat a numeric label as classes, coded one-hot");
  flags.toggle("--drop-missing", read.drop_missing, "Drop the rows that have missing cells");
  flags.count("--limit", read.limit, "Read only the first N rows");
  flags.parsed("--resize", "N", read.resize, "Average an image or a signal down to a side of N",
               [](const std::string& text) {
                 if (parse_count(text) < 2) io::refuse("it must be at least 2");
                 return parse_count(text);
               });
  flags.choice("--scale", data.scale, "[standard for tables, centered for IDX, none for npy]");
  flags.choice("--header", read.format.header, "Whether the first row names the columns [detected]",
               {{"yes", true}, {"no", false}});
  flags.choice("--separator", read.format.separator, "[detected]",
               {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}});
  flags.choice("--decimal", read.format.decimal, "[detected]", {{"point", '.'}, {"comma", ','}});
  flags.toggle("--exact-text", read.exact_text, "Texts that differ only in case are different");
}

void add_sphere_flags(FlagList& list, SphereFlags& sphere) {
  Flags flags(list, "Synthetic data");
  flags.count("--sphere", sphere.dimension, "Points on the unit sphere in R^N; 2 is the circle");
  flags.parsed(
      "--samples", "N", sphere.samples, "How many; inf where no points are needed [1001]",
      [](const std::string& text) { return text == "inf" ? kInfinitelyMany : parse_count(text); });
  flags.toggle("--grid", sphere.grid, "Space them evenly on the circle, not at random");
  flags.parsed("--arcs", "ARCS", sphere.arcs, "Only these angles, such as -pi..-1,1..pi",
               parse_arcs);
  flags.count("--rotate", sphere.rotate, "Turn the points into R^N at random");
}

void add_target_flags(FlagList& list, DataFlags& data) {
  Flags flags(list, "Synthetic data");
  flags.text("--target", "FORMULA", data.sphere.target, "In theta, x1 to xD and zonal(degree)");
  flags.count("--polynomial", data.sphere.polynomial, "A random polynomial of this degree instead");
  flags.real("--label-noise", data.label_noise,
             "The std of noise on the target, or the share of classes redrawn");
}

void add_test_flags(FlagList& list, DataFlags& data) {
  Flags flags(list, "Test points");
  flags.text("--test", "FILE", data.test_file, "A file like the training file");
  flags.text("--test-labels", "FILE", data.test_labels_file, "Its targets, as in --labels");
  flags.real("--holdout", data.holdout, "A random share of the rows instead");
  flags.count("--test-samples", data.sphere.test_samples, "Points all over the --sphere instead");
}

void add_network_flags(FlagList& list, NetworkSettings& network) {
  Flags flags(list, "Network");
  flags.choice("--net", network.preset, "The family [ntk]");
  flags.count("--depth", network.depth, "Hidden layers [2; standard: 5, siren: 3]");
  flags.count("--width", network.width, "[ntk: 1024, two-layer: 4000, others: 256]");
  flags.choice("--activation", network.activation, "[relu]");
  flags.real("--leak", network.leak, "The negative slope of leaky-relu [0.01]");
  flags.real("--omega", network.omega, "Of siren [30]");
  flags.real("--fourier-scale", network.fourier_scale,
             "Encode x as cos and sin of 2 pi B x, with B of this std");
  flags.count("--fourier-features", network.fourier_features, "The rows of B [256]");
  flags.count("--positional", network.positional, "Encode x by N octaves along each axis");
  flags.real("--weight-std", network.weight_std, "[ntk: 1.414, two-layer: 1]");
  flags.real("--bias-std", network.bias_std, "[ntk: 0.1]");
  flags.choice("--bias", network.bias, "The bias of a two-layer network [zero]");
  flags.toggle("--residual", network.residual, "Skip connections from the second hidden layer on");
  list.push_back({"--freeze", "Network", "LAYERS", "Untrained layers: 1,2 or 1..3 or readout",
                  Flag::Takes::many_values, [&network](const std::string& text) {
                    network.freeze.append_range(parse_layers(text));
                  }});
  flags.real("--output-scale", network.output_scale, "Multiplies the output [1]");
  flags.choice("--start", network.start, "The initial output [zero; pytorch and siren: random]");
  flags.count("--seed", network.seed, "Of the weights, the points, the batches and the noise [0]");
}

void add_kernel_flags(FlagList& list, KernelOptions& kernel, const std::string& heading) {
  Flags flags(list, heading);
  flags.choice("--kernel", kernel.kind,
               "[ntk; pytorch and siren: finite]; precomputed takes FILE as the Gram matrix");
  flags.toggle("--normalize", kernel.normalize, "Divide by sqrt(K(x,x) K(x',x'))");
  flags.real("--ridge", kernel.ridge, "Added to the Gram matrix's diagonal [0]");
}

void add_learning_flags(FlagList& list, LearningFlags& learning, const std::string& steps,
                        const std::string& precision) {
  Flags flags(list, "Gradient descent");
  flags.real("--learning-rate", learning.learning_rate,
             "[half the stable limit; less for deep plain layers]");
  flags.count("--steps", learning.steps, "The budget [" + steps + "]");
  flags.real("--tolerance", learning.tolerance, "The residual |y - f| / |y| to reach [0.05]");

  flags.choice("--loss", learning.loss, "[half-mse; pytorch and siren: mse]");
  flags.choice("--precision", learning.precision, "[" + precision + "]");
}

void add_forecast_flags(FlagList& list, Options& options, const std::string& steps) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_target_flags(list, options.data);
  add_test_flags(list, options.data);
  add_network_flags(list, options.network);
  add_kernel_flags(list, options.kernel);
  add_learning_flags(list, options.learning, steps, "float32 where the accuracy allows");
  Flags(list, "Gradient descent").real("--momentum", options.learning.momentum, "[0]");
  Flags flags(list, "Forecast");
  flags.real("--accuracy", options.accuracy, "The error allowed on a residual [1e-3]");
  flags.count("--max-products", options.max_products, "Passes over the Gram matrix at most [2000]");
  Flags refused(list, "");
  refused.choice("--optimizer", options.learning.optimizer, "");
  refused.count("--batch-size", options.learning.batch_size, "");
}

void add_trust_flag(FlagList& list, Options& options) {
  Flags(list, "Forecast")
      .choice("--trust", options.trust, "Find how long the real network follows [on]",
              {{"on", true}, {"off", false}});
}

void add_curve_flag(FlagList& list, LearningFlags& learning) {
  Flags(list, "Gradient descent")
      .parsed("--at", "STEPS", learning.at, "The steps of the curve [log-spaced]", parse_counts);
}

void add_optimizer_flags(FlagList& list, LearningFlags& learning) {
  Flags flags(list, "Gradient descent");
  flags.real("--target-loss", learning.target_loss, "Stop also at this loss");
  flags.choice("--optimizer", learning.optimizer, "[gd; Adam's learning rate is 0.001]");
  flags.real("--momentum", learning.momentum, "[0]");
  flags.count("--batch-size", learning.batch_size, "[all points]");
  flags.choice("--engine", learning.engine, "[the fastest that applies]");
}

void add_general_flags(FlagList& list, Options& options) {
  Flags flags(list, "General");
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.text("--report", "FILE", options.report,
             "Write the answer and its charts as one HTML page");
  flags.text("--plot", "FILE", options.plot, "Write the main chart as .svg, .pdf or .png");
  flags.parsed(
      "--csv", "FILE", options.csv, "Write the numbers there, or print them in place of the answer",
      [](const std::string& text) { return text.empty() ? std::string(kStandardOutput) : text; });
  list.back().takes = Flag::Takes::optional_value;
  flags.parsed("--threads", "N", options.threads, "[the cores that it may use, or OMP_NUM_THREADS]",
               [](const std::string& text) {
                 return static_cast<int>(
                     std::min<Index>(parse_count(text), std::numeric_limits<int>::max()));
               });
  flags.parsed("--memory", "SIZE", options.memory,
               "For the whole process, such as 8G [80% of what it may use]", parse_size);
  flags.text("--simd", "NAME", options.instruction_set,
             "The instruction set, such as avx2 [the fastest]");
}

bool is_general_flag(const std::string& name) {
  FlagList list;
  Options unused;
  add_general_flags(list, unused);
  return std::ranges::find(list, name, &Flag::name) != list.end();
}

}  // namespace tangentia::cli
