#include "workflow/value.hpp"

#include "core/words.hpp"

namespace tangentia::workflow {

Record::Record() = default;

Record::Record(std::initializer_list<Entry> entries) {
  names.reserve(entries.size());
  values.reserve(entries.size());
  for (const Entry& entry : entries) {
    names.emplace_back(entry.name);
    values.push_back(entry.value);
  }
}

void Record::set(std::string_view name, Value value) {
  const Index position = std::ranges::find(names, name) - names.begin();
  if (position == std::ssize(names)) {
    names.emplace_back(name);
    values.emplace_back();
  }
  values[position] = std::move(value);
}

Record& Record::add_present(const Record& other) {
  for (const auto& [name, value] : std::views::zip(other.names, other.values)) {
    if (!value.is_null()) set(name, value);
  }
  return *this;
}

const Value& Record::operator[](std::string_view name) const {
  static const Value null;
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? null : values[found - names.begin()];
}

std::string Value::text() const {
  return std::visit(
      Overloaded{[](const std::vector<Index>& numbers) { return joined(numbers, ","); },
                 [](const Vector& numbers) { return joined(numbers, ","); },
                 []<class T>(const T& value) {
                   if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
                     return std::format("{}", value);
                   } else {
                     return std::string("none");
                   }
                 }},
      content);
}

void add_row(Table& table, Record row) {
  for (auto&& [column, cell] : std::views::zip(table.columns.values, row.values))
    std::get<List>(column.content).push_back(std::move(cell));
}

}  // namespace tangentia::workflow
