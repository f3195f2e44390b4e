#include "io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "io/errors.hpp"
#include "io/images.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr std::size_t kListed = 12;

template <class Action>
auto about_file(const std::string& path, const Action& action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", path, error.what());
  }
}

std::string listed(const std::vector<std::string>& items) {
  const std::span shown(items.data(), std::min(items.size(), kListed));
  return std::format("{}{}", joined(shown, ", "), shown.size() < items.size() ? ", ..." : "");
}

std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool contains(const std::vector<Index>& cols, Index col) {
  return std::ranges::find(cols, col) != cols.end();
}

std::vector<Index> label_columns(const Source& source, const ReadOptions& options,
                                 const std::vector<Index>& taken, Notes& notes) {
  const bool none = options.label == std::vector<std::string>{"none"};
  if (!options.labels_file.empty() || (none && !options.needs_target)) return {};
  if (!options.label.empty()) return find_columns(source.names(), options.label, "--label");
  const bool is_array = source.format() == Format::npy || source.format() == Format::idx;
  if (!options.needs_target && (is_array || source.cols() == 1 || !options.features.empty())) {
    return {};
  }
  if (source.format() == Format::idx) refuse("an IDX file has no labels; give them with --labels");
  const Index last = source.cols() - 1;
  if (contains(taken, last)) refuse("the last column cannot be the label; choose one with --label");
  if (source.format() != Format::libsvm) {
    notes.push_back(std::format(
        "The last column, {}, is the label ({}).", column_title(source.names(), last),
        options.needs_target ? "--label chooses another" : "--label none makes it a feature"));
  }
  return {last};
}

Schema choose_columns(const Source& source, const ReadOptions& options, Notes& notes) {
  Schema schema{.names = source.names(),
                .feature_cols = find_columns(source.names(), options.features, "--features")};
  const std::vector<Index> ignored = find_columns(source.names(), options.ignore, "--ignore");
  std::vector<Index> taken = schema.feature_cols;
  taken.insert(taken.end(), ignored.begin(), ignored.end());
  schema.label_cols = label_columns(source, options, taken, notes);
  for (const Index col : schema.label_cols) {
    if (contains(taken, col)) {
      refuse("column {} is the label, so --features and --ignore cannot name it",
             column_title(source.names(), col));
    }
  }
  if (options.features.empty()) {
    schema.feature_cols = first_indices(source.cols());
    if (source.has_index()) {
      schema.feature_cols.erase(schema.feature_cols.begin());
      notes.emplace_back("The unnamed first column is a row index, not a feature.");
    }
  }
  std::erase_if(schema.feature_cols, [&](Index col) {
    return contains(ignored, col) || contains(schema.label_cols, col);
  });
  if (schema.feature_cols.empty()) {
    refuse("no column is left as a feature; the file has {} (see --separator)",
           counted(source.cols(), "column"));
  }
  return schema;
}

// A test file's columns are matched by name where both files have names, and else by position.
Schema match_columns(const Source& source, const Schema& training, bool may_lack_labels) {
  Schema schema = training;
  const bool named = !source.names().back().empty() && !training.names.back().empty() &&
                     source.names() != training.names;
  const Index labels = std::ssize(training.label_cols);
  const auto is_present = [&](Index col) {
    return std::ranges::count(source.names(), folded(training.names[col]), folded) > 0;
  };
  const bool unlabelled = may_lack_labels && labels > 0 &&
                          (named ? std::ranges::none_of(training.label_cols, is_present)
                                 : source.cols() + labels == std::ssize(training.names));
  if (unlabelled) {
    for (Index& col : schema.feature_cols) {
      if (!named)
        col -=
            std::ranges::count_if(training.label_cols, [col](Index label) { return label < col; });
    }
    schema.label_cols.clear();
  } else if (!named && source.cols() != std::ssize(training.names)) {
    refuse("it has {} but the training file has {}", counted(source.cols(), "column"),
           training.names.size());
  }
  for (std::vector<Index>* cols : {&schema.feature_cols, &schema.label_cols}) {
    for (Index& col : *cols) {
      if (named) col = find_columns(source.names(), {training.names[col]}, "--test").at(0);
    }
  }
  return schema;
}

std::vector<Column> read_label_file(const ReadOptions& options, const Source& data, Notes& notes) {
  Notes own;
  const Source source(options.labels_file, {.decimal = options.format.decimal}, options.limit, 0,
                      options.threads, own);
  const bool comparable = source.rows_in_file() && data.rows_in_file();
  const Index labels = comparable ? source.rows_in_file().value() : source.rows();
  const Index points = comparable ? data.rows_in_file().value() : data.rows();
  if (labels != points)
    refuse("it has {} but {} has {}", counted(labels, "row"), options.file, points);
  std::vector<Index> cols = find_columns(source.names(), options.label, "--label");
  if (cols.empty()) {
    cols = first_indices(source.cols());
    if (source.has_index()) cols.erase(cols.begin());
  }
  std::vector<Column> columns =
      source.columns(cols, std::vector(cols.size(), options.classes), own);
  if (source.format() == Format::idx && columns.size() == 1) to_classes(columns[0]);
  for (Column& column : columns) column.title += " of " + options.labels_file;
  for (const std::string& note : own) notes.push_back("Labels: " + note);
  return columns;
}

// Reports every free-text column and every column with gaps at once, so that one more run suffices.
std::vector<Index> complete_rows(const Source& source, Index rows, std::span<const Column> features,
                                 std::span<const Column> labels, const ReadOptions& options,
                                 Notes& notes) {
  std::vector<std::string> free_text;
  std::vector<std::string> gaps;
  std::vector<bool> incomplete(rows);
  const auto find_gaps = [&](const Column& column) {
    Index count = 0;
    Index first = 0;
    for (Index row = rows - 1; row >= 0; --row) {
      if (!std::isnan(column.values[row])) continue;
      incomplete[first = row] = true;
      ++count;
    }
    if (count > 0)
      gaps.push_back(std::format("{} ({}, from {})", column.title, count, source.place(first)));
  };
  for (const Column& column : features) {
    if (is_free_text(column)) {
      free_text.push_back(std::format("{} ({} values, such as {})", column.title,
                                      column.words.size(), quote(column.words[0])));
    } else {
      find_gaps(column);
    }
  }
  std::ranges::for_each(labels, find_gaps);

  std::string problems;
  if (!free_text.empty()) {
    problems += std::format(
        "\n  Too many distinct texts to be categories, in column {}. Leave such "
        "columns out with --ignore.",
        listed(free_text));
  }
  std::vector<Index> kept = first_indices(rows);
  std::erase_if(kept, [&](Index row) { return incomplete[row]; });
  if (!gaps.empty() && (!options.drop_missing || kept.empty())) {
    problems += std::format(
        "\n  Missing cells in column {}. Leave columns out with --ignore{}.", listed(gaps),
        kept.empty() ? "; no row is complete" : ", or drop the rows with --drop-missing");
  }
  if (!problems.empty()) refuse("some columns cannot be used as they are.{}", problems);
  if (!gaps.empty()) {
    notes.push_back(std::format("Dropped {} of {} for missing cells in column {}.",
                                rows - std::ssize(kept), counted(rows, "row"), listed(gaps)));
  }
  return kept;
}

std::vector<Coding> learn_codings(std::span<const Column> columns, std::span<const Index> rows,
                                  const ReadOptions& options, std::string_view role, Notes& notes) {
  std::vector<Coding> codings;
  for (const Column& column : columns) {
    if (!options.exact_text) check_spellings(column);
    const Coding& coding = codings.emplace_back(coding_of(column, rows));
    if (coding.categories.empty()) continue;
    std::vector<std::string> values(coding.categories.size());
    std::ranges::transform(coding.categories, values.begin(), quote);
    notes.push_back(
        std::format("Column {}, a {}, is coded one-hot: {}.", column.title, role, listed(values)));
  }
  return codings;
}

bool settle_classes(std::span<Column> labels, bool asked) {
  const bool classes = asked || std::ranges::any_of(labels, [](const Column& column) {
                         return !column.words.empty();
                       });
  if (!classes || labels.empty()) return false;
  if (labels.size() > 1) refuse("classes need one label column, but there are {}", labels.size());
  to_classes(labels[0]);
  const Index count = std::ssize(labels[0].words);
  if (count > kMaxClasses ||
      (!asked && is_free_text(labels[0]) && 2 * count > std::ssize(labels[0].values))) {
    refuse(
        "the label, column {}, has {} distinct values, such as {}; choose another with --label{}",
        labels[0].title, count, quote(labels[0].words[0]),
        count > kMaxClasses ? "" : ", or pass --classes if they are classes");
  }
  return true;
}

void fill_dataset(Source& source, std::vector<Column> labels, const ReadOptions& options,
                  const Schema* training, Dataset& data) {
  Schema& schema = data.schema;
  schema = training != nullptr ? match_columns(source, *training, options.test_may_lack_labels)
                               : choose_columns(source, options, data.notes);
  const Index rows = source.rows();
  // Plain numbers need no coding, and copying them column by column would take longer than reading
  // them.
  const auto complete = [](const Column& column) {
    return std::ranges::none_of(column.values, [](double value) { return std::isnan(value); });
  };
  const auto is_numeric = [](const Coding& coding) { return coding.categories.empty(); };
  const bool whole = source.is_plain() && std::ranges::all_of(labels, complete) &&
                     std::ranges::all_of(schema.features, is_numeric);

  std::vector<Index> chosen = whole ? std::vector<Index>{} : schema.feature_cols;
  const Index feature_count = std::ssize(chosen);
  std::vector<bool> text_allowed(feature_count);
  if (options.needs_target)
    chosen.insert(chosen.end(), schema.label_cols.begin(), schema.label_cols.end());
  text_allowed.resize(chosen.size(), options.classes);
  std::vector<Column> features = source.columns(chosen, text_allowed, data.notes);
  std::move(features.begin() + feature_count, features.end(), std::back_inserter(labels));
  features.resize(feature_count);
  data.classes = settle_classes(labels, options.classes);

  const std::vector<Index> kept =
      complete_rows(source, rows, features, labels, options, data.notes);
  if (training == nullptr) {
    schema.features = learn_codings(features, kept, options, "feature", data.notes);
    schema.labels = learn_codings(labels, kept, options, "label", data.notes);
  }
  // Without codings from the training set, its features were all numbers.
  schema.features.resize(std::max(schema.features.size(), features.size()));
  if (labels.empty() && options.test_may_lack_labels) schema.labels.clear();
  if (labels.size() != schema.labels.size()) refuse("its labels do not match the training labels");
  data.x =
      whole ? source.take_numbers(schema.feature_cols) : encode(features, schema.features, kept);
  data.y = encode(labels, schema.labels, kept);
}

bool is_signal(const Source& source, const ReadOptions& options) {
  return options.needs_target && options.labels_file.empty() && source.format() != Format::idx &&
         source.format() != Format::libsvm && source.cols() == (source.has_index() ? 2 : 1);
}

// The values are the target, and their positions the input.
void fill_grid(Source& source, const ReadOptions& options, Dataset& data) {
  if (!options.labels_file.empty() || options.classes || !options.features.empty() ||
      !options.ignore.empty() || options.drop_missing) {
    refuse(
        "an image or a one-column signal is its own target; it takes no --labels, --classes, "
        "--features, --ignore or --drop-missing");
  }
  Image image{1, source.rows()};
  if (source.format() == Format::image) {
    if (!options.label.empty()) refuse("an image has no column for --label to name");
    if (options.limit < kNoLimit)
      refuse("--limit does not apply to an image; --resize makes it smaller");
    image = {source.image_rows(), source.rows() / source.image_rows()};
    image.pixels = source.take_numbers(first_indices(source.cols()));
  } else {
    const Column column = source.columns(std::vector{source.cols() - 1}, {false}, data.notes)[0];
    if (!column.words.empty())
      refuse("the file has one column, of text such as {} (see --separator)",
             quote(column.words[0]));
    const auto gap =
        std::ranges::find_if(column.values, [](double value) { return std::isnan(value); });
    if (gap != column.values.end())
      refuse("the signal has no value on {}", source.place(gap - column.values.begin()));
    image.pixels = Matrix::column(column.values);
  }
  if (options.resize) image = shrunk(image, *options.resize);
  data.x = Matrix(image.rows * image.cols, image.rows > 1 ? 2 : 1);
  for (Index i = 0; i < data.x.rows(); ++i) {
    const Index row = i / image.cols;
    data.x(i, 0) = static_cast<double>(i % image.cols) / static_cast<double>(image.cols);
    if (image.rows > 1) data.x(i, 1) = static_cast<double>(row) / static_cast<double>(image.rows);
  }
  data.y = options.needs_target ? std::move(image.pixels) : Matrix(data.x.rows(), 0);
  data.grid_rows = image.rows;
  data.notes.push_back(
      source.format() == Format::image
          ? std::format("An image of {} x {} pixels, as a function of coordinates in [0, 1).",
                        image.cols, image.rows)
          : "One column of numbers is a signal, as a function of its position in [0, 1).");
}

}  // namespace

Dataset read_dataset(const ReadOptions& options, const Schema* training) {
  Dataset data;
  const Index features = training != nullptr ? std::ssize(training->names) - 1 : 0;
  Source source = about_file(options.file, [&] {
    return Source(options.file, options.format, options.limit, features, options.threads,
                  data.notes);
  });
  data.format = source.format();
  if (source.is_cut()) {
    data.notes.push_back(
        std::format("Only the first {} read.",
                    counted(source.rows(), "row") + (source.rows() == 1 ? " is" : " are")));
  }
  if (source.format() == Format::image || (training == nullptr && is_signal(source, options))) {
    about_file(options.file, [&] { fill_grid(source, options, data); });
    return data;
  }
  if (options.resize) refuse("--resize is for an image or a signal");
  std::vector<Column> labels;
  if (!options.labels_file.empty()) {
    labels = about_file(options.labels_file,
                        [&] { return read_label_file(options, source, data.notes); });
  }
  about_file(options.file,
             [&] { fill_dataset(source, std::move(labels), options, training, data); });
  return data;
}

}  // namespace tangentia::io
