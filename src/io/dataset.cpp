#include "io/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "core/words.hpp"
#include "io/images.hpp"
#include "io/schema.hpp"
#include "io/text.hpp"
#include "tangentia/columns.hpp"

namespace tangentia::io {
namespace {

// Puts a file's named columns in the order of the training file's.
void order_like(std::vector<Column>& columns, const std::vector<Coding>& codings) {
  const auto is_named = [](const std::string& title) { return title.starts_with('\''); };
  if (columns.size() != codings.size() || !is_named(columns[0].title) ||
      !is_named(codings[0].title))
    return;
  for (const auto& [i, coding] : std::views::enumerate(codings)) {
    const auto found = std::ranges::find(columns.begin() + i, columns.end(), folded(coding.title),
                                         [](const Column& column) { return folded(column.title); });
    if (found == columns.end()) refuse("it lacks the training labels' column {}", coding.title);
    std::iter_swap(columns.begin() + i, found);
  }
}

ArrayChoice array_choice(const ReadOptions& options, bool test) {
  const auto whole = [](const std::vector<std::string>& names) { return joined(names, ","); };
  return {.features = whole(options.features),
          .labels = whole(options.label),
          .with_labels = options.needs_target && options.labels_file.empty(),
          .test = test};
}

// Such as 2, 3 and 5more.
bool mixes_numbers_and_words(const Coding& coding) {
  return std::ranges::any_of(coding.categories, is_number) &&
         !std::ranges::all_of(coding.categories, is_number);
}

DataFile open_points(const ReadOptions& options, const Schema* training, Notes& notes) {
  DataFileOptions own{options.format, array_choice(options, training != nullptr), std::nullopt,
                      options.limit, options.threads};
  if (training == nullptr) return {options.file, own, notes};
  own.table.like = training->style.table;
  own.indices = training->style.indices;
  own.numbers_may_be_codes = std::ranges::any_of(training->features, mixes_numbers_and_words) ||
                             std::ranges::any_of(training->labels, mixes_numbers_and_words);
  DataFile source(options.file, own, notes);
  if (source.style().indices.has_value() != own.indices.has_value())
    refuse("only one of it and the training file is in libsvm's format; save both alike");
  return source;
}

// A test file's categories stay text where it happens to show only those that are numbers.
Role role_of(const std::vector<Coding>& codings, std::size_t position, Role otherwise) {
  if (position < codings.size() && codings[position].unit != Unit::number) return Role::numbers;
  const bool has_words =
      position < codings.size() && !std::ranges::all_of(codings[position].categories, is_number);
  return has_words ? Role::categories : otherwise;
}

std::vector<Role> label_roles(const Schema& schema, std::size_t count, const ReadOptions& options) {
  std::vector<Role> roles(count);
  for (std::size_t i = 0; i < count; ++i)
    roles[i] = role_of(schema.labels, i, options.classes ? Role::classes : Role::target);
  return roles;
}

std::vector<Column> read_label_file(const ReadOptions& options, const DataFile& data, bool test,
                                    Schema& schema, Notes& notes) {
  Notes own;
  DataFileOptions settings{.table = {.decimal = options.format.decimal},
                           .arrays = array_choice(options, test),
                           .limit = options.limit,
                           .threads = options.threads};
  settings.numbers_may_be_codes = std::ranges::any_of(schema.labels, mixes_numbers_and_words);
  settings.arrays.with_features = false;
  settings.arrays.with_labels = true;
  settings.table.like = test ? schema.labels_style : data.style().table;
  if (settings.table.like && !test) settings.table.like->header = true;
  DataFile source(options.labels_file, settings, own);
  const bool comparable = source.rows_in_file() && data.rows_in_file();
  const Index labels = comparable ? source.rows_in_file().value() : source.rows();
  const Index points = comparable ? data.rows_in_file().value() : data.rows();
  if (labels != points)
    refuse("it has {} but {} has {}", counted(labels, "row"), options.file, points);
  const std::vector<Index> cols = choose_label_columns(source, data, options, own);
  std::vector<Column> columns =
      source.columns(cols, label_roles(schema, cols.size(), options), own);
  if (test && columns.size() > 1 && source.style().table) order_like(columns, schema.labels);
  if (source.format() == Format::idx && columns.size() == 1) to_classes(columns[0]);
  for (const std::string& note : own) notes.push_back("Labels: " + note);
  schema.labels_style = source.style().table;
  return columns;
}

// Reports every free-text column and every column with gaps at once, so that one more run suffices.
std::vector<Index> complete_rows(const DataFile& source, Index rows,
                                 std::span<const Column> features, std::span<const Column> labels,
                                 const ReadOptions& options, Notes& notes) {
  std::vector<std::string> free_text;
  std::vector<std::string> gaps;
  std::vector<bool> incomplete(rows);
  std::string whose;
  const auto find_gaps = [&](const Column& column) {
    Index count = 0;
    Index first = 0;
    for (Index row = rows - 1; row >= 0; --row) {
      if (!std::isnan(column.values[row])) continue;
      incomplete[first = row] = true;
      ++count;
    }
    if (count > 0)
      gaps.push_back(
          std::format("{}{} ({}, from {})", column.title, whose, count, source.place(first)));
  };
  for (const Column& column : features) {
    if (is_free_text(column)) {
      free_text.push_back(std::format("{} ({} values, such as {})", column.title,
                                      column.words.size(), quote(column.words[0])));
    } else {
      find_gaps(column);
    }
  }
  whose = options.labels_file.empty() ? "" : " of " + options.labels_file;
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
    if (coding.unit != Unit::number)
      notes.push_back(std::format("Column {} holds dates or times, read in days.", column.title));
    if (coding.categories.empty()) continue;
    notes.push_back(std::format("Column {}, a {}, is coded one-hot: {}.", column.title, role,
                                listed(coding.categories, quote)));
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

void check_target(const DataFile& source, Dataset& data) {
  const bool alike = data.y.cols() > 0 && varying_columns(data.y).empty();
  if (alike && source.is_cut() && (data.classes || data.y.rows() > 1))
    refuse("the rows within --limit all have one label; raise it, or shuffle the file");
  if (alike && data.classes)
    refuse("every row has the class {}; two or more are needed",
           quote(data.schema.labels[0].categories[0]));
  if (data.classes || data.y.cols() != 1) return;
  if (const Index count = likely_classes(data.y.values()); count > 0) {
    data.notes.push_back(
        std::format("The label has only {} whole values, and is fitted as a number; --classes "
                    "makes them classes.",
                    count));
  }
}

void fill_dataset(DataFile& source, std::vector<Column> labels, const ReadOptions& options,
                  const Schema* training, Dataset& data) {
  Schema& schema = data.schema;
  const std::optional<TableStyle> labels_style = schema.labels_style;
  schema = training != nullptr ? match_columns(source, *training, options.test_may_lack_labels)
                               : choose_columns(source, options, data.notes);
  schema.labels_style = labels_style;
  const Index rows = source.rows();
  // Plain numbers need no coding, and copying them column by column would take longer than reading
  // them.
  const auto complete = [](const Column& column) {
    return std::ranges::none_of(column.values, [](double value) { return std::isnan(value); });
  };
  const auto is_numeric = [](const Coding& coding) {
    return coding.categories.empty() && coding.unit == Unit::number;
  };
  const bool whole = source.is_plain() && std::ranges::all_of(labels, complete) &&
                     std::ranges::all_of(schema.features, is_numeric);

  std::vector<Index> chosen = whole ? std::vector<Index>{} : schema.feature_cols;
  const Index feature_count = std::ssize(chosen);
  std::vector<Role> roles(feature_count);
  for (Index i = 0; i < feature_count; ++i) roles[i] = role_of(schema.features, i, Role::feature);
  if (options.needs_target) {
    chosen.append_range(schema.label_cols);
    roles.append_range(label_roles(schema, schema.label_cols.size(), options));
  }
  std::vector<Column> features = source.columns(chosen, roles, data.notes);
  schema.style = source.style();
  labels.append_range(features | std::views::drop(feature_count) | std::views::as_rvalue);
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
  data.x = whole ? source.take_numbers(schema.feature_cols)
                 : encode(features, schema.features, kept, options.threads);
  data.y = encode(labels, schema.labels, kept, options.threads);
  for (const Index row : kept) data.origins.push_back(source.origin(row));
  if (training == nullptr) check_target(source, data);
}

bool is_signal(const DataFile& source, const ReadOptions& options) {
  return options.needs_target && options.labels_file.empty() && source.format() != Format::idx &&
         source.format() != Format::libsvm && !source.has_chosen_arrays() &&
         source.cols() == (source.has_index() ? 2 : 1);
}

// The values are the target, and their positions the input.
void fill_grid(DataFile& source, const ReadOptions& options, Dataset& data) {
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
    const Column column =
        source.columns(std::array{source.cols() - 1}, std::array{Role::target}, data.notes)[0];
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
  data.origins = first_indices(data.x.rows());
  data.notes.push_back(
      source.format() == Format::image
          ? std::format("An image of {} x {} pixels, as a function of coordinates in [0, 1).",
                        image.cols, image.rows)
          : "One column of numbers is a signal, as a function of its position in [0, 1).");
}

}  // namespace

Dataset read_dataset(const ReadOptions& options, const Schema* training) {
  Dataset data;
  if (training != nullptr) data.schema = *training;
  DataFile source = about(options.file, [&] { return open_points(options, training, data.notes); });
  data.schema.style.format = source.format();
  if (source.is_cut()) {
    data.notes.push_back(
        std::format("Only the first {} read.",
                    counted(source.rows(), "row") + (source.rows() == 1 ? " is" : " are")));
  }
  if (source.format() == Format::image && training != nullptr)
    refuse("{}: an image cannot be a test file", options.file);
  if (source.format() == Format::image || (training == nullptr && is_signal(source, options))) {
    about(options.file, [&] { fill_grid(source, options, data); });
    return data;
  }
  if (options.resize) refuse("--resize is for one image or signal, not for a set of points");
  std::vector<Column> labels;
  if (!options.labels_file.empty()) {
    labels = about(options.labels_file, [&] {
      return read_label_file(options, source, training != nullptr, data.schema, data.notes);
    });
  }
  about(options.file, [&] { fill_dataset(source, std::move(labels), options, training, data); });
  return data;
}

}  // namespace tangentia::io
