#include "io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/errors.hpp"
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
  return fmt::format("{}{}", fmt::join(shown, ", "), shown.size() < items.size() ? ", ..." : "");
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
    notes.push_back(fmt::format(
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
Schema match_columns(const Source& source, const Schema& training) {
  Schema schema = training;
  const bool named = !source.names().back().empty() && !training.names.back().empty() &&
                     source.names() != training.names;
  if (!named && source.cols() != std::ssize(training.names)) {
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
                      own);
  const bool comparable = source.rows_in_file() && data.rows_in_file();
  const Index labels = comparable ? *source.rows_in_file() : source.rows();
  const Index points = comparable ? *data.rows_in_file() : data.rows();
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
      gaps.push_back(fmt::format("{} ({}, from {})", column.title, count, source.place(first)));
  };
  for (const Column& column : features) {
    if (is_free_text(column)) {
      free_text.push_back(fmt::format("{} ({} values, such as {})", column.title,
                                      column.words.size(), quote(column.words[0])));
    } else {
      find_gaps(column);
    }
  }
  std::ranges::for_each(labels, find_gaps);

  std::string problems;
  if (!free_text.empty()) {
    problems += fmt::format(
        "\n  Too many distinct texts to be categories, in column {}. Leave such "
        "columns out with --ignore.",
        listed(free_text));
  }
  std::vector<Index> kept = first_indices(rows);
  std::erase_if(kept, [&](Index row) { return incomplete[row]; });
  if (!gaps.empty() && (!options.drop_missing || kept.empty())) {
    problems += fmt::format(
        "\n  Missing cells in column {}. Leave columns out with --ignore{}.", listed(gaps),
        kept.empty() ? "; no row is complete" : ", or drop the rows with --drop-missing");
  }
  if (!problems.empty()) refuse("some columns cannot be used as they are.{}", problems);
  if (!gaps.empty()) {
    notes.push_back(fmt::format("Dropped {} of {} for missing cells in column {}.",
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
        fmt::format("Column {}, a {}, is coded one-hot: {}.", column.title, role, listed(values)));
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
  schema = training != nullptr ? match_columns(source, *training)
                               : choose_columns(source, options, data.notes);
  const Index rows = source.rows();
  // Images need no coding, and copying them column by column would take longer than reading them.
  const auto complete = [](const Column& column) {
    return std::ranges::none_of(column.values, [](double value) { return std::isnan(value); });
  };
  std::optional<Matrix> whole;
  if (schema.feature_cols == first_indices(source.cols()) &&
      std::ranges::all_of(labels, complete)) {
    whole = source.take_numbers();
  }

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
  if (labels.size() != schema.labels.size()) refuse("its labels do not match the training labels");
  data.x = whole ? std::move(*whole) : encode(features, schema.features, kept);
  data.y = encode(labels, schema.labels, kept);
}

}  // namespace

Dataset read_dataset(const ReadOptions& options, const Schema* training) {
  Dataset data;
  const Index features = training != nullptr ? std::ssize(training->names) - 1 : 0;
  Source source = about_file(options.file, [&] {
    return Source(options.file, options.format, options.limit, features, data.notes);
  });
  data.format = source.format();
  if (source.is_cut()) {
    data.notes.push_back(
        fmt::format("Only the first {} read.",
                    counted(source.rows(), "row") + (source.rows() == 1 ? " is" : " are")));
  }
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
