#include "problem.hpp"

#include <filesystem>
#include <format>

#include "flags.hpp"
#include "io/errors.hpp"
#include "io/foreign.hpp"
#include "io/schema.hpp"
#include "io/text.hpp"
#include "samples.hpp"
#include "tangentia/columns.hpp"
#include "tangentia/names.hpp"

namespace tangentia::cli {
namespace {

Scaling default_scaling(io::Format format) {
  if (format == io::Format::idx) return Scaling::centered;
  return format == io::Format::npy || format == io::Format::image ? Scaling::none
                                                                  : Scaling::standard;
}

Scaler scale_both(Matrix& training, Matrix& test, Scaling scaling) {
  Scaler scaler(training, scaling);
  scaler.apply(training.view());
  if (test.size() > 0) scaler.apply(test.view());
  return scaler;
}

// Standardised, a constant column is all zeros, and would still count towards the first layer's
// fan-in. What the test points have there, training cannot weigh.
void drop_constant_features(Problem& problem, io::Notes& notes) {
  const std::vector<Index> kept = varying_columns(problem.x);
  const Index dropped = problem.x.cols() - std::ssize(kept);
  if (dropped == 0 || kept.empty()) return;
  const bool unturned =
      problem.on_sphere.rows() == 0 || problem.on_sphere.cols() == problem.x.cols();
  problem.x = select_columns(problem.x, kept);
  if (unturned) problem.on_sphere = lies_on_sphere(problem.x) ? problem.x : Matrix();
  if (problem.test_x.rows() > 0) problem.test_x = select_columns(problem.test_x, kept);
  notes.push_back(std::format("{} left out, for being constant on the training points.",
                              io::counted(dropped, "feature") + (dropped == 1 ? " is" : " are")));
}

std::string scale_problem(Problem& problem, Scaling scaling) {
  scale_both(problem.x, problem.test_x, scaling);
  switch (scaling) {
    case Scaling::none: return "not scaled";
    case Scaling::centered: return "centered, and divided by one standard deviation";
    case Scaling::unit: return "rows scaled to length 1";
    case Scaling::standard: break;
  }
  if (problem.classes || problem.y.cols() == 0) return "features standardised";
  problem.target_scaler = scale_both(problem.y, problem.test_y, scaling);
  return "features and target standardised";
}

void read_test_file(const DataFlags& flags, io::ReadOptions read, const io::Dataset& training,
                    Problem& problem, io::Notes& notes) {
  if (training.grid_rows > 0)
    io::refuse("an image or a signal is tested on its own odd positions, and takes no --test");
  const bool unlabelled = read.test_may_lack_labels && flags.test_labels_file.empty();
  if (read.needs_target && !unlabelled &&
      read.labels_file.empty() != flags.test_labels_file.empty()) {
    io::refuse("--test-labels goes with --labels: give both or neither");
  }
  read.file = flags.test_file;
  read.labels_file = flags.test_labels_file;
  read.classes = training.classes;
  read.limit = io::kNoLimit;
  io::Dataset test = io::read_dataset(read, &training.schema);
  problem.test_x = std::move(test.x);
  problem.test_rows = std::move(test.origins);
  if (test.y.cols() > 0) problem.test_y = std::move(test.y);
  for (const std::string& note : test.notes) notes.push_back("Test file: " + note);
}

Scaling read_files(const DataFlags& flags, bool needs_target, Problem& problem, io::Notes& notes) {
  io::ReadOptions read = flags.read;
  if (read.file.empty()) io::refuse("there is no data; give a file, or --sphere");
  if (flags.test_file.empty() && !flags.test_labels_file.empty()) {
    io::refuse("--test-labels needs --test");
  }
  if (read.limit < 1) io::refuse("--limit must be at least 1");
  read.limit = std::min(read.limit, io::kNoLimit);
  read.needs_target = needs_target;
  if (!needs_target && !read.labels_file.empty()) {
    read.labels_file.clear();
    read.label = {"none"};
  }
  io::Dataset data = io::read_dataset(read);
  notes = std::move(data.notes);
  if (!flags.test_file.empty()) read_test_file(flags, read, data, problem, notes);
  problem.x = std::move(data.x);
  problem.y = std::move(data.y);
  problem.rows = std::move(data.origins);
  problem.classes = data.classes;
  if (data.classes) problem.class_names = data.schema.labels.at(0).categories;
  if (lies_on_sphere(problem.x)) problem.on_sphere = problem.x;
  if (data.grid_rows == 0) return default_scaling(data.schema.style.format);
  problem.grid_rows = data.grid_rows;
  problem.grid_cols = problem.x.rows() / data.grid_rows;
  return Scaling::none;
}

void split_rows(const Split& split, Problem& problem) {
  const auto origin = std::views::transform([&](Index row) { return problem.rows[row]; });
  problem.test_rows = split.test | origin | std::ranges::to<std::vector>();
  problem.rows = split.training | origin | std::ranges::to<std::vector>();
  problem.test_x = select_rows(problem.x, split.test);
  problem.test_y = select_rows(problem.y, split.test);
  problem.x = select_rows(problem.x, split.training);
  problem.y = select_rows(problem.y, split.training);
  if (problem.on_sphere.rows() > 0)
    problem.on_sphere = select_rows(problem.on_sphere, split.training);
}

void choose_test_points(const DataFlags& flags, Problem& problem, io::Notes& notes) {
  const bool has_test = problem.test_x.rows() > 0;
  if (flags.holdout && has_test) io::refuse("--holdout cannot be added to other test points");
  if (problem.grid_rows > 0 && !flags.holdout) {
    Split split;
    for (Index i = 0; i < problem.x.rows(); ++i) {
      (i / problem.grid_cols % 2 == 0 && i % problem.grid_cols % 2 == 0 ? split.training
                                                                        : split.test)
          .push_back(i);
    }
    split_rows(split, problem);

    notes.emplace_back("The even positions train, and the others test.");
  } else if (const std::optional<double> share =
                 flags.holdout || has_test ? flags.holdout : flags.default_holdout) {
    split_rows(hold_out(problem.x.rows(), *share, problem.network.seed), problem);
    notes.push_back(std::format("{} of the rows are held out at random.", percent(*share)));
  }
}

void refuse_file_flags(const Options& options) {
  refuse_flags(options,
               {"FILE", "--labels", "--label", "--features", "--ignore", "--limit", "--test",
                "--test-labels", "--resize", "--drop-missing", "--header", "--separator",
                "--decimal", "--exact-text"},
               "is for data from a file, and cannot go with --sphere");
}

Scaling load_points(const Options& options, bool needs_target, Problem& problem, io::Notes& notes) {
  const DataFlags& data = options.data;
  if (!data.sphere.dimension) {
    refuse_flags(
        options,
        {"--samples", "--grid", "--arcs", "--rotate", "--target", "--polynomial", "--test-samples"},
        "describes synthetic data, and needs --sphere");
    DataFlags flags = data;
    if (options.kernel.kind == KernelKind::precomputed && !needs_target)
      flags.read.label = {"none"};
    return read_files(flags, needs_target, problem, notes);
  }
  refuse_file_flags(options);
  draw_samples(data, needs_target, std::nullopt, problem);
  problem.rows = io::first_indices(problem.x.rows());
  problem.test_rows = io::first_indices(problem.test_x.rows());
  notes.push_back(describe_samples(data.sphere));
  return Scaling::none;
}

double root_mean_square_length(const Matrix& x) { return norm(x) / std::sqrt(x.rows()); }

std::string describe_sizes(const Problem& problem) {
  std::string sizes = io::counted(problem.x.rows(), "point") + ", ";
  if (problem.test_x.rows() > 0) sizes += io::counted(problem.test_x.rows(), "test point") + ", ";
  sizes += io::counted(problem.x.cols(), "feature");
  if (problem.y.cols() == 0) return sizes;
  return sizes + ", " + io::counted(problem.y.cols(), problem.classes ? "class" : "output");
}

}  // namespace

void refuse_flags(const Options& options, std::initializer_list<const char*> flags,
                  std::string_view reason) {
  for (const char* flag : flags) {
    if (options.given.contains(flag)) io::refuse("{} {}", flag, reason);
  }
}

void refuse_network_flags(const Options& options, std::string_view instead) {
  FlagList list;
  NetworkSettings unused;
  add_network_flags(list, unused);
  for (const Flag& flag : list) {
    if (flag.name != "--seed" && options.given.contains(flag.name))
      io::refuse("{} describes a network, and cannot go with {}", flag.name, instead);
  }
}

void refuse_point_flags(const Options& options, std::string_view reason) {
  if (!options.data.sphere.dimension)
    io::refuse("infinitely many points, or their frequencies, need --sphere");
  refuse_file_flags(options);
  refuse_flags(
      options,
      {"--grid", "--arcs", "--scale", "--classes", "--label-noise", "--holdout", "--test-samples"},
      reason);
}

MatrixView Problem::sphere_points() const {
  return on_sphere.rows() == 0 && lies_on_sphere(x) ? x : on_sphere;
}

std::optional<SphereData> sphere_data(const Problem& problem, const DataFlags& flags,
                                      Answer& answer) {
  // Standardising a uniform sample moves its points by about 1 / √n.
  constexpr double kMostDistortion = 0.25;
  SphereData data{.points = problem.sphere_points()};
  if (data.points.rows() < 2 || !has_sphere_spectrum(problem.network, {})) return std::nullopt;
  if (!lies_on_sphere(problem.x)) {
    const bool near = lies_on_sphere(problem.x, kMostDistortion);
    answer.notes.push_back(std::format(
        "The rows lie on a sphere, but scaling moves them {}; --scale none keeps them there.",
        near ? "slightly off it" : "too far for frequencies to apply"));
    if (!near) return std::nullopt;
  }
  data.sphere = {data.points.cols(), root_mean_square_length(problem.x), problem.x.cols()};
  const bool as_drawn = flags.sphere.arcs.empty() && !problem.classes && !flags.label_noise &&
                        flags.scale != Scaling::standard;
  if (!flags.sphere.target.empty() && as_drawn) {
    try {
      data.target = split_function(target_function(flags.sphere, problem.network.seed),
                                   data.sphere.dimension);
      return data;
    } catch (const std::invalid_argument&) {
      answer.notes.emplace_back(
          "The target is not finite all over the sphere, so its shares come from the samples.");
    }
  }
  data.target = split_samples(data.points, problem.y);
  return data;
}

void add_label_noise(const DataFlags& flags, Problem& problem) {
  if (!flags.label_noise) return;
  (problem.classes ? redraw_classes : add_noise)(problem.y.view(), *flags.label_noise,
                                                 problem.network.seed);
}

Problem load_problem(const Options& options, bool needs_target, Answer& answer) {
  const DescribedNetwork network = make_network(options.network);
  Problem problem{network.network};
  io::Notes details;
  Scaling scaling = load_points(options, needs_target, problem, details);
  const bool precomputed = options.kernel.kind == KernelKind::precomputed;
  if (precomputed) {
    refuse_flags(options,
                 {"--holdout", "--scale", "--sphere", "--limit", "--drop-missing", "--features"},
                 "would not leave a Gram matrix whole");
    refuse_network_flags(options, "--kernel precomputed");
    if (needs_target && options.data.read.labels_file.empty())
      io::refuse("a precomputed kernel needs --labels");
    scaling = Scaling::none;
  }
  choose_test_points(options.data, problem, details);
  take(scaling, options.data.scale);
  if (scaling == Scaling::standard) drop_constant_features(problem, details);
  const std::string scaled = scale_problem(problem, scaling);
  add_label_noise(options.data, problem);
  if (const std::optional<double> noise = options.data.label_noise) {
    details.push_back(
        problem.classes
            ? std::format("{} of the training labels are redrawn.", percent(*noise))
            : std::format("Noise of std {:g} is added to the training target.", *noise));
  }

  answer.notes.push_back(std::format("Data: {}; {}.", describe_sizes(problem), scaled));
  for (const std::string& detail : details) answer.notes.push_back("  " + detail);
  if (const double error = expansion_error(problem.network.activation); error > 0 && !precomputed) {
    answer.json["expansion_error"] = error;
  }
  answer.notes.push_back(precomputed ? "Kernel: the file's own Gram matrix."
                                     : network_note(network));
  answer.json["data"] = {{"points", problem.x.rows()},
                         {"features", problem.x.cols()},
                         {"outputs", problem.y.cols()},
                         {"scale", name_of(scaling)}};
  return problem;
}

void check_output(const std::string& path, const Options& options) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  const DataFlags& data = options.data;
  for (const std::string& input :
       {data.read.file, data.read.labels_file, data.test_file, data.test_labels_file}) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent)) {
      io::refuse("{} is an input file, and is not overwritten; choose another name", path);
    }
  }
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    io::refuse("cannot write {}: its folder does not exist", path);
  }
}

void check_npy_output(const Options& options) {
  check_output(options.out, options);
  io::check_extension(options.out, ".npy");
}

void check_curve_memory(const Options& options, Index numbers) {
  // Measured bytes for each number: as the result and a cell of text, in JSON, and in a chart.
  const double each = 48 + (options.json ? 230 : 0) + (options.wants_charts() ? 150 : 0);
  const Index steps = std::ssize(options.learning.at);
  require_memory(each * static_cast<double>(numbers * steps),
                 std::format("a curve of {} (--at)", io::counted(steps, "step")));
}

}  // namespace tangentia::cli
