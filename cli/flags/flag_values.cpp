#include "flags/flag_values.hpp"

#include <cmath>

#include "io/formula.hpp"
#include "io/text.hpp"
#include "tangentia/presets.hpp"

namespace tangentia::cli {
namespace {

constexpr Index kMaxListed = 1'000'000;

}  // namespace

std::vector<Index> parse_counts(std::string_view text) {
  std::vector<Index> counts;
  for (std::string_view item : split(text, ", ")) {
    std::vector<Index> parts;
    for (std::size_t dots = 0; dots != std::string_view::npos;
         item.remove_prefix(std::min(dots + 2, item.size()))) {
      dots = item.find("..");
      parts.push_back(parse_count(item.substr(0, dots)));
    }
    const Index last = parts.size() > 1 ? parts[1] : parts[0];
    const Index stride = parts.size() > 2 ? parts[2] : 1;
    if (parts.size() > 3 || last < parts[0] || stride == 0 ||
        (last - parts[0]) / stride > kMaxListed - std::ssize(counts)) {
      refuse("a range is FIRST..LAST or FIRST..LAST..STRIDE, rising; a list has at most {} values",
             kMaxListed);
    }
    for (Index i = 0; i <= (last - parts[0]) / stride; ++i) counts.push_back(parts[0] + i * stride);
  }
  if (counts.empty()) refuse("the list is empty");
  return counts;
}

std::vector<Index> parse_layers(std::string_view text) {
  std::vector<Index> layers;
  for (const std::string_view word : split(text, ", ")) {
    if (word == "readout" || word == "last" || word == "first") {
      layers.push_back(word == "first" ? 1 : NetworkSettings::kReadout);
    } else {
      layers.append_range(parse_counts(word));
      if (std::ssize(layers) > kMaxListed) refuse("a list has at most {} values", kMaxListed);
    }
  }
  return layers;
}

workflow::Value parse_value(const workflow::Option& option, const std::string& text) {
  using enum workflow::Type;
  switch (option.type) {
    case unbounded:
      if (text == "inf") return HUGE_VAL;
      [[fallthrough]];
    case real:
      return io::parse_whole_number(text) ? workflow::Value(parse_count(text)) : parse_real(text);
    case count:
    case seed: return parse_count(text);
    case counts: return parse_counts(text);
    case reals: {
      const auto values =
          split(text, ", ") | std::views::transform(parse_real) | std::ranges::to<Vector>();
      if (values.empty()) refuse("the list is empty");
      return values;
    }
    case layers: return parse_layers(text);
    case toggle: return true;
    case on_off: return parse_name(Names<bool>{{"on", true}, {"off", false}}, text);
    case choice:
    case choices: option.check(text);
  }
  return text;
}

double parse_real(std::string_view text) {
  const std::optional<double> value = io::parse_number(io::trim(text));
  if (!value || !std::isfinite(*value)) refuse("{} is not a number", io::quote(text));
  return *value;
}

Index parse_count(std::string_view text) {
  if (const std::optional<Index> exact = io::parse_whole_number(text)) return *exact;
  const double value = parse_real(text);
  if (value < 0 || value > 1e18 || value != std::floor(value)) {
    refuse("{} is not a whole number from 0 to 1e18", io::quote(text));
  }
  return static_cast<Index>(value);
}

double parse_size(std::string_view text) {
  const std::string lower = io::folded(text);
  const std::size_t letter = lower.find_first_of("kmgt");
  const std::string_view rest = std::string_view(lower).substr(letter + 1);
  const std::optional<double> number = io::parse_number(io::trim(lower.substr(0, letter)));
  if (letter == std::string::npos || !number || !(*number > 0 && *number < 1e18) ||
      !(rest.empty() || rest == "b" || rest == "ib")) {
    refuse("{} is not a size such as 500M or 8G", io::quote(text));
  }
  const auto power = static_cast<double>(std::string_view("kmgt").find(lower[letter]) + 1);
  return *number * std::pow(rest == "ib" ? 1024 : 1000, power);
}

std::vector<Arc> parse_arcs(std::string_view text) {
  std::vector<Arc> arcs;
  for (const std::string_view item : split(text, ",")) {
    const std::size_t dots = item.find("..");
    if (dots == std::string_view::npos) refuse("{} is not FIRST..LAST", io::quote(item));
    arcs.push_back({io::evaluate_constant(std::string(item.substr(0, dots))),
                    io::evaluate_constant(std::string(item.substr(dots + 2)))});
  }
  if (arcs.empty()) refuse("the list is empty");
  return arcs;
}

}  // namespace tangentia::cli
