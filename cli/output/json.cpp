#include "output/json.hpp"

namespace tangentia::cli {
namespace {

Json count_json(workflow::Count count) {
  if (!(count.value <= 1e300)) return {};
  return count.value < 1e15 ? Json(std::llround(count.value)) : Json(count.value);
}

Json matrix_json(const Matrix& matrix) {
  Json rows = Json::array();
  for (Index i = 0; i < matrix.rows(); ++i) {
    const auto row = matrix.row(i);
    rows.push_back(row.size() == 1 ? Json(row[0]) : Json(Vector(row.begin(), row.end())));
  }
  return rows;
}

Json list_json(const workflow::List& list) {
  Json items = Json::array();
  for (const workflow::Value& item : list) items.push_back(json_of(item));
  return items;
}

Json table_json(const workflow::Table& table) {
  Json rows = Json::array();
  for (const auto& [name, column] : std::views::zip(table.columns.names, table.columns.values)) {
    for (const auto& [i, cell] : std::views::enumerate(column.as<workflow::List>()))
      rows[i][name] = json_of(cell);
  }
  return rows;
}

}  // namespace

Json json_of(const workflow::Record& record) {
  Json json = Json::object();
  for (const auto& [name, value] : std::views::zip(record.names, record.values))
    json[name] = json_of(value);
  return json;
}

Json json_of(const workflow::Value& value) {
  return std::visit(
      workflow::Overloaded{[](std::monostate /*null*/) { return Json(); },
                           [](const workflow::Count& count) { return count_json(count); },
                           [](const Matrix& matrix) { return matrix_json(matrix); },
                           [](const workflow::List& list) { return list_json(list); },
                           [](const workflow::Record& record) { return json_of(record); },
                           [](const workflow::Table& table) { return table_json(table); },
                           [](const workflow::Part& part) { return json_of(part->fields); },
                           [](const auto& plain) { return Json(plain); }},
      value.content);
}

}  // namespace tangentia::cli
