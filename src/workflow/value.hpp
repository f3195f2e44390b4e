#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tangentia/names.hpp"

// What options and the fields of results hold. The command turns it into JSON, and Python into its
// own objects.

namespace tangentia::workflow {

struct Answer;
struct Entry;
struct Value;

using List = std::vector<Value>;
/// A result inside another.
using Part = std::shared_ptr<Answer>;

/// A whole number that may be too large for an integer, or infinite.
struct Count {
  double value = 0;
};

/// Named values, in order.
struct Record {
  std::vector<std::string> names;
  List values;

  Record();
  Record(std::initializer_list<Entry> entries);

  void set(std::string_view name, Value value);
  /// Sets the entries of `other` that are not null.
  Record& add_present(const Record& other);
  /// Null if there is none.
  [[nodiscard]] const Value& operator[](std::string_view name) const;
};

/// Rows with the same names, kept as a `List` for each name.
struct Table {
  Record columns;
};

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

struct Value {
  std::variant<std::monostate, bool, Index, double, Count, std::string, std::vector<Index>, Vector,
               Matrix, List, Record, Table, Part>
      content;

  Value() = default;
  /// A choice becomes its word, and an absent value null.
  template <class T>
    requires(!std::same_as<T, Value>)
  Value(T value) {
    if constexpr (kIsOptional<T>) {
      if (value) *this = Value(std::move(*value));
    } else if constexpr (std::is_enum_v<T>) {
      content = std::string(name_of(value));
    } else {
      content = std::move(value);
    }
  }

  [[nodiscard]] bool is_null() const { return content.index() == 0; }
  template <class T>
  [[nodiscard]] const T& as() const {
    return std::get<T>(content);
  }
  /// As it would be typed, if it is a number, a word or a list of whole numbers.
  [[nodiscard]] std::string text() const;
};

struct Entry {
  std::string_view name;
  Value value;
};

void add_row(Table& table, Record row);

/// Without rows, the table still has its columns.
template <class Rows, class Describe>
Table tabulate(const Rows& rows, const Describe& record_of) {
  using Row = std::ranges::range_value_t<Rows>;
  Table table;
  for (const std::string& name : record_of(rows.empty() ? Row{} : rows[0]).names)
    table.columns.set(name, List());
  for (Value& column : table.columns.values) std::get<List>(column.content).reserve(rows.size());
  for (const Row& row : rows) add_row(table, record_of(row));
  return table;
}

/// One callable from several, for `std::visit`.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace tangentia::workflow
