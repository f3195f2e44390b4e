#include "io/schema.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

using std::ranges::contains;

// Fewer rows may count up by chance.
constexpr Index kCountedRows = 10;

std::vector<Index> without(std::vector<Index> cols, const std::vector<Index>& others) {
  std::erase_if(cols, [&](Index col) { return contains(others, col); });
  return cols;
}

bool has_names(const std::vector<std::string>& names) { return !names.back().empty(); }

// The least of the first column, if that holds consecutive whole numbers in any order.
std::optional<double> first_of_count(const DataFile& source) {
  if (source.format() != Format::table || source.rows() < kCountedRows) return std::nullopt;
  Vector values = source.numbers_in(0);
  std::ranges::sort(values);
  const auto above_least = [&](double value) { return value - std::floor(values[0]); };
  if (!std::ranges::equal(values, std::views::iota(Index{0}, source.rows()), {}, above_least))
    return std::nullopt;
  return values[0];
}

// Files are paired by position, which their own row numbers must not contradict.
void check_pairing(const DataFile& labels, Index col, const DataFile& data,
                   const std::string& name) {
  const Index other = data.row_number_cols().back();
  Vector own = labels.numbers_in(col);
  Vector theirs = data.numbers_in(other);
  if (own == theirs) return;
  std::ranges::sort(own);
  std::ranges::sort(theirs);
  const bool same_name =
      !labels.names()[col].empty() && folded(labels.names()[col]) == folded(data.names()[other]);
  if (own == theirs || same_name)
    refuse("its rows have other numbers or another order than those of {}; sort both alike", name);
}

std::vector<Index> label_columns(const DataFile& source, const ReadOptions& options,
                                 const std::vector<Index>& taken, Notes& notes) {
  if (source.has_chosen_arrays()) {
    return std::ranges::to<std::vector>(
        std::views::iota(source.cols() - source.label_cols(), source.cols()));
  }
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
  if (contains(source.row_number_cols(), last)) {
    refuse("the last column, {}, numbers the rows; choose the label with --label",
           column_title(source.names(), last));
  }
  if (source.format() != Format::libsvm) {
    notes.push_back(std::format(
        "The last column, {}, is the label ({}).", column_title(source.names(), last),
        options.needs_target ? "--label chooses another" : "--label none makes it a feature"));
  }
  return {last};
}

// On sorted rows, their numbers would give the label away. A lone one is the coordinate.
void leave_out_row_numbers(const DataFile& source, std::vector<Index>& features, Notes& notes) {
  for (const Index col : source.row_number_cols()) {
    const bool is_index = col == 0 && source.has_index();
    if ((features.size() == 1 && !is_index) || std::erase(features, col) == 0) continue;
    notes.push_back(is_index ? "The unnamed first column is a row index, not a feature."
                             : std::format("Column {} numbers the rows, so it is no feature "
                                           "(--features can name it).",
                                           column_title(source.names(), col)));
  }
  const std::optional<double> first = first_of_count(source);
  if (features.size() < 2 || features[0] != 0 || !first) return;
  if (source.names()[0].empty() && (first == 0 || first == 1)) {
    refuse(
        "the first column counts the rows; pass --ignore 1, or list it in --features if it is "
        "data");
  }
  notes.push_back(std::format("Column {} counts the rows, and is a feature unless you --ignore it.",
                              column_title(source.names(), 0)));
}

void match_by_name(const DataFile& source, const Schema& training, bool may_lack_labels,
                   Schema& schema) {
  const auto find = [&](Index col) { return find_named(source.names(), training.names[col]); };
  if (may_lack_labels &&
      std::ranges::none_of(schema.label_cols, [&](Index col) { return find(col).has_value(); }))
    schema.label_cols.clear();
  for (std::vector<Index>* cols : {&schema.feature_cols, &schema.label_cols}) {
    for (Index& col : *cols) {
      const std::optional<Index> own = find(col);
      if (!own) {
        refuse("it lacks the training file's column {}, and has {}",
               column_title(training.names, col), listed(source.names(), quote));
      }
      col = *own;
    }
  }
}

void match_by_position(const DataFile& source, const Schema& training, bool may_lack_labels,
                       Schema& schema) {
  const Index width = std::ssize(training.names);
  // Only names can show that one file has row numbers and the other has none.
  std::vector<Index> own = without(first_indices(source.cols()), source.row_number_cols());
  std::vector<Index> theirs = first_indices(width);
  const bool alike =
      std::ssize(own) == width || !training.unused_row_numbers.empty() || !may_lack_labels;
  if (source.cols() == width && alike) return;
  if (source.cols() == width && !source.has_index()) {
    refuse("column {} may number the rows, or be one of the training file's; give both files names",
           column_title(source.names(), source.row_number_cols()[0]));
  }
  theirs = without(theirs, training.unused_row_numbers);
  const bool unclear = !training.unused_row_numbers.empty() && !has_names(source.names());
  if (may_lack_labels && own.size() + schema.label_cols.size() == theirs.size())
    theirs = without(theirs, std::exchange(schema.label_cols, {}));
  if (own.size() != theirs.size() || (unclear && may_lack_labels && !schema.label_cols.empty())) {
    refuse("it has {} but the training file has {}; give both the same columns, or name them",
           counted(std::ssize(own), "column"), width);
  }
  for (std::vector<Index>* cols : {&schema.feature_cols, &schema.label_cols}) {
    for (Index& col : *cols) col = own[std::ranges::lower_bound(theirs, col) - theirs.begin()];
  }
}

}  // namespace

std::vector<Index> first_indices(Index count) {
  return std::ranges::to<std::vector>(std::views::iota(Index{0}, count));
}

Schema choose_columns(const DataFile& source, const ReadOptions& options, Notes& notes) {
  const bool chosen = !options.features.empty() && !source.has_chosen_arrays();
  Schema schema{.names = source.names()};
  if (chosen) schema.feature_cols = find_columns(source.names(), options.features, "--features");
  const std::vector<Index> ignored = find_columns(source.names(), options.ignore, "--ignore");
  std::vector<Index> taken = schema.feature_cols;
  taken.append_range(ignored);
  schema.label_cols = label_columns(source, options, taken, notes);
  for (const Index col : schema.label_cols) {
    if (contains(taken, col)) {
      refuse("column {} is the label, so --features and --ignore cannot name it",
             column_title(source.names(), col));
    }
  }
  if (!chosen) schema.feature_cols = first_indices(source.cols());
  schema.feature_cols = without(without(schema.feature_cols, ignored), schema.label_cols);
  if (!chosen) leave_out_row_numbers(source, schema.feature_cols, notes);
  if (schema.feature_cols.empty()) {
    refuse("no column is left as a feature; the file has {} (see --separator)",
           counted(source.cols(), "column"));
  }
  schema.unused_row_numbers =
      without(without(source.row_number_cols(), schema.feature_cols), schema.label_cols);
  return schema;
}

Schema match_columns(const DataFile& source, const Schema& training, bool may_lack_labels) {
  Schema schema = training;
  if (source.names() == training.names) return schema;
  if (has_names(source.names()) && has_names(training.names)) {
    match_by_name(source, training, may_lack_labels, schema);
    return schema;
  }
  match_by_position(source, training, may_lack_labels, schema);
  for (const auto& [col, coding] : std::views::zip(schema.feature_cols, schema.features)) {
    if (contains(coding.categories, source.names()[col])) {
      refuse(
          "its first row looks like names, but {} is a value of the training file; pass --header "
          "no",
          quote(source.names()[col]));
    }
  }
  return schema;
}

std::vector<Index> choose_label_columns(const DataFile& source, const DataFile& data,
                                        const ReadOptions& options, Notes& notes) {
  std::vector<Index> numbers = source.row_number_cols();
  if (numbers.empty() && source.cols() > 1 && first_of_count(source)) numbers = {0};
  if (!numbers.empty() && !data.row_number_cols().empty())
    check_pairing(source, numbers.back(), data, options.file);
  if (!options.label.empty() && !source.has_chosen_arrays())
    return find_columns(source.names(), options.label, "--label");
  const std::vector<Index> all = first_indices(source.cols());
  const std::vector<Index> cols = without(all, numbers);
  if (cols.empty())
    refuse("its only column numbers the rows; name it with --label if it is the target");
  for (const Index col : without(all, cols)) {
    notes.push_back(std::format("Column {} numbers the rows, so it is no target.",
                                column_title(source.names(), col)));
  }
  return cols;
}

}  // namespace tangentia::io
