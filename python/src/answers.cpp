#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "binding.hpp"
#include "workflow/page.hpp"

namespace tangentia::python {
namespace {

using workflow::List;
using workflow::Record;
using workflow::TextTable;
using workflow::Value;

nb::object object_of(Value value);

template <class T>
bool holds_only(const List& cells) {
  return !cells.empty() && std::ranges::all_of(cells, [](const Value& cell) {
    return std::holds_alternative<T>(cell.content);
  });
}

double number_in(const Value& cell) {
  return std::visit(workflow::Overloaded{[](const workflow::Count& count) { return count.value; },
                                         []<class T>(const T& value) -> double {
                                           if constexpr (std::is_arithmetic_v<T>) {
                                             return static_cast<double>(value);
                                           } else {
                                             return NAN;
                                           }
                                         }},
                    cell.content);
}

// An absent number is NaN.
nb::object column_of(List cells) {
  const auto is_record = [](const Value& cell) {
    return std::holds_alternative<Record>(cell.content);
  };
  if (std::ranges::any_of(cells, is_record)) return object_of(std::move(cells));
  if (holds_only<Index>(cells))
    return to_numpy(cells | std::views::transform(&Value::as<Index>) |
                    std::ranges::to<std::vector>());
  const nb::object numbers =
      to_numpy(cells | std::views::transform(number_in) | std::ranges::to<std::vector>());
  return holds_only<bool>(cells) ? numbers.attr("astype")("bool") : numbers;
}

// Steps and frequencies are keys as numbers.
nb::dict dict_of(Record record, nb::dict entries = {}) {
  for (auto&& [name, value] : std::views::zip(record.names, record.values)) {
    const nb::str key(name.c_str());
    const bool is_number = name[0] >= '0' && name[0] <= '9';
    entries[is_number ? nb::object(nb::int_(key)) : nb::object(key)] = object_of(std::move(value));
  }
  return entries;
}

nb::object object_of(Value value) {
  return std::visit(
      workflow::Overloaded{
          [](std::monostate& /*null*/) -> nb::object { return nb::none(); },
          [](workflow::Count& count) { return nb::cast(count.value); },
          [](std::vector<Index>& numbers) { return to_numpy(std::move(numbers)); },
          [](Vector& numbers) { return to_numpy(std::move(numbers)); },
          [](Matrix& matrix) { return to_numpy(std::move(matrix)); },
          [](List& items) -> nb::object {
            nb::list list;
            for (Value& item : items) list.append(object_of(std::move(item)));
            return list;
          },
          [](Record& record) -> nb::object { return dict_of(std::move(record)); },
          [](workflow::Table& table) -> nb::object {
            nb::dict columns;
            for (auto&& [name, cells] : std::views::zip(table.columns.names, table.columns.values))
              columns[name.c_str()] = column_of(std::get<List>(std::move(cells.content)));
            return columns;
          },
          [](workflow::Part& part) -> nb::object { return to_python(std::move(*part)); },
          [](auto& plain) { return nb::cast(plain); }},
      value.content);
}

Record axis_fields(const Axis& axis) {
  return {{"label", axis.label}, {"log", axis.log}, {"min", axis.min}, {"max", axis.max}};
}

nb::dict chart_fields(const Chart& chart) {
  constexpr const char* kMarks[] = {"line", "dashes", "points", "joined_points", "bars"};
  List series;
  for (const Series& one : chart.series) {
    Series drawn;
    for (std::size_t i = 0; i < one.x.size(); ++i) {
      if (!is_drawn(chart, one.x[i], one.y[i])) continue;
      drawn.add(one.x[i], one.y[i]);
      if (one.low.empty()) continue;
      drawn.low.push_back(one.low[i]);
      drawn.high.push_back(one.high[i]);
    }
    series.emplace_back(Record{{"label", one.label},
                               {"mark", kMarks[static_cast<int>(one.mark)]},
                               {"colour", kPalette[one.colour % kPalette.size()]},
                               {"x", drawn.x},
                               {"y", drawn.y},
                               {"low", drawn.low},
                               {"high", drawn.high}});
  }
  const nb::dict fields = dict_of({{"title", chart.title},
                                   {"x", axis_fields(chart.x)},
                                   {"y", axis_fields(chart.y)},
                                   {"series", series},
                                   {"image", List(chart.image.begin(), chart.image.end())}});
  nb::list markers;
  for (const Marker& marker : chart.markers) markers.append(nb::make_tuple(marker.label, marker.x));
  fields["markers"] = markers;
  return fields;
}

using Lines = std::vector<std::string>;
using Tables = std::vector<TextTable>;
using Headlines = std::vector<std::pair<std::string, std::string>>;
using Pictures = std::vector<std::tuple<std::string, std::string, bool>>;

template <auto write>
std::string html_of(const Lines& lines, const Tables& tables, const Lines& notes,
                    const Headlines& headlines, const std::string& title,
                    const Pictures& pictures) {
  workflow::Words words{lines, tables, notes};
  for (const auto& [value, label] : headlines) words.headlines.emplace_back(value, label);
  workflow::Page page{title};
  for (const auto& [name, svg, is_photograph] : pictures)
    page.pictures.emplace_back(name, svg, is_photograph);
  return write(words, page);
}

}  // namespace

nb::dict to_python(Answer answer) {
  const nb::dict fields = dict_of(std::move(answer.arrays), dict_of(std::move(answer.fields)));
  for (Lines* lines : {&answer.lines, &answer.notes}) {
    for (std::string& line : *lines) line = as_keywords(line);
  }
  for (TextTable& table : answer.tables) {
    if (table.size() <= workflow::kMostShownRows) continue;
    table.resize(workflow::kMostShownRows);
    table.back() = {"..."};
  }
  Headlines headlines;
  for (const auto& [value, label] : answer.headlines)
    headlines.emplace_back(value, as_keywords(label));
  fields["_headlines"] = headlines;
  fields["_lines"] = answer.lines;
  fields["_tables"] = answer.tables;
  fields["notes"] = nb::tuple(nb::cast(answer.notes));
  // Few callers want the charts, so they stay in C++ until one does.
  using Charts = std::vector<Chart>;
  fields["_charts"] = nb::capsule(new Charts(std::move(answer.charts)), [](void* charts) noexcept {
    delete static_cast<Charts*>(charts);
  });
  return fields;
}

void bind_answers(nb::module_& module) {
  module.def("charts", [](const nb::capsule& kept) {
    nb::list charts;
    for (const Chart& chart : *static_cast<std::vector<Chart>*>(kept.data()))
      charts.append(chart_fields(chart));
    return charts;
  });
  module.def("text", [](const Lines& lines, const Tables& tables, const Lines& notes) {
    return workflow::Words{lines, tables, notes}.text();
  });
  module.def("page", html_of<workflow::as_html>);
  module.def("section", html_of<workflow::as_section>);
}

}  // namespace tangentia::python
