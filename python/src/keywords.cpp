#include "binding.hpp"

namespace tangentia::python {
namespace {

using workflow::Option;

// NumPy's and PyTorch's scalars and arrays as Python's own.
nb::object plain(nb::handle value) {
  return nb::hasattr(value, "tolist") ? value.attr("tolist")() : nb::borrow(value);
}

template <class T>
std::optional<T> cast_to(nb::handle value) {
  T result{};
  if (nb::try_cast(value, result)) return result;
  // Such as 1e6.
  double real = 0;
  if (std::is_integral_v<T> && !std::same_as<T, bool> && nb::try_cast(value, real) &&
      real == std::floor(real) && std::isfinite(real) && nb::try_cast(nb::int_(value), result))
    return result;
  return std::nullopt;
}

template <class T>
std::optional<std::vector<T>> list_from(nb::handle value) {
  if (!nb::isinstance<nb::sequence>(value) || nb::isinstance<nb::str>(value)) return std::nullopt;
  std::vector<T> numbers;
  for (const nb::handle item : value) {
    const std::optional<T> number = cast_to<T>(plain(item));
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

// Null if the type is wrong.
workflow::Value converted(const Option& option, nb::handle value) {
  using enum workflow::Type;
  switch (option.type) {
    case unbounded:
    case real:
      if (Index whole = 0; nb::try_cast(value, whole, false)) return whole;
      return cast_to<double>(value);
    case count: return cast_to<Index>(value);
    case seed: return cast_to<std::uint64_t>(value).transform(std::bit_cast<Index, std::uint64_t>);
    case counts:
    case layers: return list_from<Index>(value);
    case reals: return list_from<double>(value);
    case toggle:
    case on_off: return cast_to<bool>(value);
    case choices:
      if (const std::optional<bool> all = cast_to<bool>(value)) return *all ? "all" : "";
      break;
    case choice: break;
  }
  const std::optional<std::string> word = cast_to<std::string>(value);
  if (word) about(option.name, [&] { option.check(*word); });
  return word;
}

bool is_name_letter(char letter) { return (letter >= 'a' && letter <= 'z') || letter == '-'; }

// The word after a flag, if it is a value: a number, or a choice of the network or the kernel.
std::string_view value_after(std::string_view name, std::string_view rest) {
  if (!rest.starts_with(' ')) return {};
  std::string_view word = rest.substr(1, rest.find_first_of(" ,;)", 1) - 1);
  if (word.ends_with('.')) word.remove_suffix(1);
  if (!word.empty() && word[0] >= '0' && word[0] <= '9') return word;
  static const workflow::OptionTable table = workflow::network_table() + workflow::kernel_table();
  const auto option = std::ranges::find(table, name, &Option::name);
  return option != table.end() && std::ranges::contains(option->words, word) ? word : "";
}

}  // namespace

workflow::Value value_from(const Option& option, nb::handle given) {
  const nb::object value = plain(given);
  if (value.is_none()) return {};
  workflow::Value result = converted(option, value);
  if (result.is_null())
    throw nb::type_error(
        std::format("{} cannot be {}", option.name, nb::repr(value).c_str()).c_str());
  return result;
}

const Option& option_named(const workflow::OptionTable& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Option::name);
  if (found != table.end()) return *found;
  std::vector<std::string> known;
  for (const Option& option : table) {
    if (!option.heading.empty()) known.push_back(option.name);
  }
  std::string message = std::format("unexpected keyword '{}'", name);
  if (std::ranges::contains(workflow::network_table(), name, &Option::name)) {
    message += std::format("; did you mean net=Network({}=...)?", name);
  } else if (const std::string meant = workflow::likely_name(std::string(name), known);
             !meant.empty()) {
    message += std::format("; did you mean '{}'?", meant);
  }
  throw nb::type_error(message.c_str());
}

workflow::Given given_from(const workflow::OptionTable& table, const nb::dict& keywords) {
  workflow::Given given;
  for (const auto [key, value] : keywords) {
    const Option& option = option_named(table, nb::cast<std::string_view>(key));
    given.set(option.name, value_from(option, value));
  }
  return given;
}

std::string as_keywords(std::string_view text) {
  std::string result;
  for (std::size_t dashes = 0; (dashes = text.find("--")) != std::string_view::npos;) {
    result += text.substr(0, dashes);
    text.remove_prefix(dashes + 2);
    std::string name(text.begin(), std::ranges::find_if_not(text, is_name_letter));
    text.remove_prefix(name.size());
    std::ranges::replace(name, '-', '_');
    const std::string_view value = value_after(name, text);
    if (value.empty()) {
      result += name.empty() ? "--" : std::format("`{}`", name);
      continue;
    }
    result += std::format("`{0}={1}{2}{1}`", name, is_name_letter(value[0]) ? "\"" : "", value);
    text.remove_prefix(value.size() + 1);
  }
  return result.append(text);
}

}  // namespace tangentia::python
