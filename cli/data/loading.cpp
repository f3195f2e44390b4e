#include "data/loading.hpp"

#include "data/samples.hpp"
#include "io/schema.hpp"
#include "tangentia/columns.hpp"
#include "workflow/settings.hpp"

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
void drop_constant_features(Data& loaded) {
  const std::vector<Index> kept = varying_columns(loaded.x);
  const Index dropped = loaded.x.cols() - std::ssize(kept);
  if (dropped == 0 || kept.empty()) return;
  const bool unturned = loaded.on_sphere.rows() == 0 || loaded.on_sphere.cols() == loaded.x.cols();
  loaded.x = select_columns(loaded.x, kept);
  if (unturned) loaded.on_sphere = lies_on_sphere(loaded.x) ? loaded.x : Matrix();
  if (loaded.test_x.rows() > 0) loaded.test_x = select_columns(loaded.test_x, kept);
  loaded.details.push_back(
      std::format("{} left out, for being constant on the training points.",
                  counted(dropped, "feature") + (dropped == 1 ? " is" : " are")));
}

void scale_data(Data& loaded) {
  scale_both(loaded.x, loaded.test_x, loaded.scaling);
  if (loaded.scaling == Scaling::standard && loaded.classes.empty() && loaded.y.cols() > 0)
    loaded.target_scaler = scale_both(loaded.y, loaded.test_y, loaded.scaling);
}

void read_test_file(const DataFlags& flags, io::ReadOptions read, const io::Dataset& training,
                    Data& loaded) {
  if (training.grid_rows > 0)
    refuse("an image or a signal is tested on its own odd positions, and takes no --test");
  const bool unlabelled = read.test_may_lack_labels && flags.test_labels_file.empty();
  if (read.needs_target && !unlabelled &&
      read.labels_file.empty() != flags.test_labels_file.empty()) {
    refuse("--test-labels goes with --labels: give both or neither");
  }
  read.file = flags.test_file;
  read.labels_file = flags.test_labels_file;
  read.classes = training.classes;
  read.limit = io::kNoLimit;
  io::Dataset test = io::read_dataset(read, &training.schema);
  if (const std::vector<Index>& own = test.schema.style.shape;
      own.size() == loaded.shape.size() && own != loaded.shape)
    refuse("the test images are {}, but the others are {}", joined(own, " x "),
           joined(loaded.shape, " x "));
  loaded.test_x = std::move(test.x);
  loaded.test_rows = std::move(test.origins);
  if (test.y.cols() > 0) loaded.test_y = std::move(test.y);
  for (const std::string& note : test.notes) loaded.details.push_back("Test file: " + note);
}

Scaling read_files(const DataFlags& flags, bool needs_target, Data& loaded) {
  io::ReadOptions read = flags.read;
  if (read.file.empty()) refuse("there is no data; give a file, or --sphere");
  if (flags.test_file.empty() && !flags.test_labels_file.empty()) {
    refuse("--test-labels needs --test");
  }
  if (read.limit < 1) refuse("--limit must be at least 1");
  read.limit = std::min(read.limit, io::kNoLimit);
  read.needs_target = needs_target;
  if (!needs_target && !read.labels_file.empty()) {
    read.labels_file.clear();
    read.label = {"none"};
  }
  io::Dataset data = io::read_dataset(read);
  loaded.details = std::move(data.notes);
  loaded.shape = data.schema.style.shape;
  if (!flags.test_file.empty()) read_test_file(flags, read, data, loaded);
  loaded.x = std::move(data.x);
  loaded.y = std::move(data.y);
  loaded.rows = std::move(data.origins);
  if (data.classes) loaded.classes = data.schema.labels.at(0).categories;
  if (lies_on_sphere(loaded.x)) loaded.on_sphere = loaded.x;
  if (data.grid_rows == 0) return default_scaling(data.schema.style.format);
  loaded.grid_rows = data.grid_rows;
  loaded.grid_cols = loaded.x.rows() / data.grid_rows;
  return Scaling::none;
}

void split_rows(const Split& split, Data& loaded) {
  const auto origin = std::views::transform([&](Index row) { return loaded.rows[row]; });
  loaded.test_rows = split.test | origin | std::ranges::to<std::vector>();
  loaded.rows = split.training | origin | std::ranges::to<std::vector>();
  loaded.test_x = select_rows(loaded.x, split.test);
  loaded.test_y = select_rows(loaded.y, split.test);
  loaded.x = select_rows(loaded.x, split.training);
  loaded.y = select_rows(loaded.y, split.training);
  if (loaded.on_sphere.rows() > 0) loaded.on_sphere = select_rows(loaded.on_sphere, split.training);
}

void choose_test_points(const DataFlags& flags, std::uint64_t seed, Data& loaded) {
  const bool has_test = loaded.test_x.rows() > 0;
  if (flags.holdout && has_test) refuse("--holdout cannot be added to other test points");
  if (flags.holdout == 0) return;
  if (loaded.grid_rows > 0 && !flags.holdout) {
    Split split;
    for (Index i = 0; i < loaded.x.rows(); ++i) {
      (i / loaded.grid_cols % 2 == 0 && i % loaded.grid_cols % 2 == 0 ? split.training : split.test)
          .push_back(i);
    }
    split_rows(split, loaded);

    loaded.details.emplace_back("The even positions train, and the others test.");
  } else if (const std::optional<double> share =
                 flags.holdout || has_test ? flags.holdout : flags.default_holdout) {
    split_rows(hold_out(loaded.x.rows(), *share, seed), loaded);
    loaded.details.push_back(
        std::format("{} of the rows are held out at random.", workflow::percent(*share)));
  }
}

void refuse_file_flags(const Options& options) {
  options.refuse_any({"FILE", "--labels", "--label", "--features", "--ignore", "--limit", "--test",
                      "--test-labels", "--resize", "--drop-missing", "--header", "--separator",
                      "--decimal", "--exact-text"},
                     "is for data from a file, and cannot go with --sphere");
}

Scaling load_points(const Options& options, bool needs_target, Data& loaded) {
  const DataFlags& data = options.data;
  if (!data.sphere.dimension) {
    options.refuse_any({"--samples", "--grid", "--arcs", "--density", "--rotate", "--target",
                        "--polynomial", "--test-samples"},
                       "describes synthetic data, and needs --sphere");
    DataFlags flags = data;
    if (options.values.get<KernelKind>("kernel") == KernelKind::precomputed && !needs_target)
      flags.read.label = {"none"};
    return read_files(flags, needs_target, loaded);
  }
  refuse_file_flags(options);
  draw_samples(data, needs_target, std::nullopt, options.seed(), loaded);
  const bool as_drawn = data.sphere.arcs.empty() && data.sphere.density.empty() &&
                        !data.read.classes && !data.label_noise && data.scale != Scaling::standard;
  if (!data.sphere.target.empty() && as_drawn)
    loaded.target = target_function(data.sphere, options.seed());
  loaded.rows = io::first_indices(loaded.x.rows());
  loaded.test_rows = io::first_indices(loaded.test_x.rows());
  loaded.details.push_back(describe_samples(data.sphere));
  return Scaling::none;
}

}  // namespace

void refuse_point_flags(const Options& options, std::string_view reason) {
  if (!options.data.sphere.dimension)
    refuse("infinitely many points, or their frequencies, need --sphere");
  refuse_file_flags(options);
  options.refuse_any({"--grid", "--arcs", "--density", "--scale", "--classes", "--label-noise",
                      "--holdout", "--test-samples"},
                     reason);
}

void add_label_noise(const DataFlags& flags, std::uint64_t seed, Data& data) {
  if (flags.label_noise)
    (data.classes.empty() ? add_noise : redraw_classes)(data.y.view(), *flags.label_noise, seed);
}

Data load_data(const Options& options, bool needs_target) {
  Data data;
  data.scaling = load_points(options, needs_target, data);
  if (options.values.get<KernelKind>("kernel") == KernelKind::precomputed) {
    options.refuse_any(
        {"--holdout", "--scale", "--sphere", "--limit", "--drop-missing", "--features"},
        "would not leave a Gram matrix whole");
    if (needs_target && options.data.read.labels_file.empty())
      refuse("a precomputed kernel needs --labels");
    data.scaling = Scaling::none;
  }
  choose_test_points(options.data, options.seed(), data);
  take(data.scaling, options.data.scale);
  if (data.scaling == Scaling::standard && !is_convolutional(options.network))
    drop_constant_features(data);
  scale_data(data);
  add_label_noise(options.data, options.seed(), data);
  if (const std::optional<double> noise = options.data.label_noise) {
    data.details.push_back(
        data.classes.empty()
            ? std::format("Noise of std {:g} is added to the training target.", *noise)
            : std::format("{} of the training labels are redrawn.", workflow::percent(*noise)));
  }
  return data;
}

}  // namespace tangentia::cli
