#include "flags.hpp"

namespace tangentia::cli {

void add_file_flags(FlagList& list, DataFlags& data) {
  io::ReadOptions& read = data.read;
  Flags flags(list, "Data");
  flags.text("FILE", "", read.file, "A table (CSV, TSV), npy, IDX or libsvm file; may be gzipped");
  flags.text("--labels", "FILE", read.labels_file, "Targets in a file of their own");
  flags.list("--label", "COLUMNS", read.label, "Target columns, by name or position [the last]");
  flags.list("--features", "COLUMNS", read.features, "Input columns [all the others]");
  flags.list("--ignore", "COLUMNS", read.ignore, "Columns to leave out");
  flags.toggle("--classes", read.classes, "Treat a numeric label as classes, coded one-hot");
  flags.toggle("--drop-missing", read.drop_missing, "Drop the rows that have missing cells");
  flags.count("--limit", read.limit, "Read only the first N rows");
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

void add_network_flags(FlagList& list, NetworkFlags& network) {
  Flags flags(list, "Network");
  flags.choice("--net", network.preset, "The family of ReLU networks [ntk]");
  flags.count("--depth", network.depth, "Hidden layers [ntk: 2, standard: 5]");
  flags.count("--width", network.width, "[ntk: 1024, two-layer: 4000, standard: 256]");
  flags.real("--weight-std", network.weight_std, "[ntk: 1.414, two-layer: 1]");
  flags.real("--bias-std", network.bias_std, "[ntk: 0.1]");
  flags.choice("--bias", network.bias, "The bias of a two-layer network [zero]");
  flags.toggle("--residual", network.residual, "Skip connections from the second hidden layer on");
  flags.list("--freeze", "LAYERS", network.freeze, "Untrained layers: 1,2 or 1..3 or readout");
  flags.real("--output-scale", network.output_scale, "Multiplies the output [1]");
  flags.choice("--start", network.start, "The initial output [zero]");
  flags.count("--seed", network.seed, "Of the weights, the points, the batches and the noise [0]");
}

void add_kernel_flags(FlagList& list, KernelOptions& kernel, const std::string& heading) {
  Flags flags(list, heading);
  flags.choice("--kernel", kernel.kind, "[ntk]");
  flags.toggle("--normalize", kernel.normalize, "Divide by sqrt(K(x,x) K(x',x'))");
  flags.real("--ridge", kernel.ridge, "Added to the Gram matrix's diagonal [0]");
}

void add_learning_flags(FlagList& list, LearningFlags& learning, const std::string& steps,
                        const std::string& precision) {
  Flags flags(list, "Gradient descent");
  flags.real("--learning-rate", learning.learning_rate, "[half the stable limit]");
  flags.count("--steps", learning.steps, "The budget [" + steps + "]");
  flags.real("--tolerance", learning.tolerance, "The residual |y - f| / |y| to reach [0.05]");

  flags.choice("--loss", learning.loss, "[half-mse]");
  flags.choice("--precision", learning.precision, "[" + precision + "]");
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
  flags.parsed("--threads", "N", options.threads, "[all cores]", [](const std::string& text) {
    return static_cast<int>(std::min<Index>(parse_count(text), std::numeric_limits<int>::max()));
  });
  flags.parsed("--memory", "SIZE", options.memory, "Of the Gram matrix to store [half of all]",
               parse_size);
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
