#pragma once

#include "workflow/value.hpp"

// An option is one line in a table, from which come its flag, its keyword and their help.

namespace tangentia::workflow {

enum class Type {
  real,
  unbounded,  ///< A real that may be inf.
  count,
  seed,
  counts,
  layers,  ///< Counts, among which -1 is the readout.
  toggle,  ///< Off unless it is given.
  on_off,
  choice,
  choices,  ///< Some of the words, between commas, or "all".
  reals,
};

struct Option {
  std::string name;  ///< With underscores, for which its flag has dashes.
  Type type;
  std::string help;  ///< With the default in brackets.
  std::vector<std::string_view> words{};
  std::string heading{};  ///< Without one, it is taken only to say why it is refused.
  bool has_flag = true;

  [[nodiscard]] std::string flag() const;
  /// Refuses a word that is none of its own.
  void check(std::string_view text) const;
};

using OptionTable = std::vector<Option>;

template <class Enum>
Option choice(std::string name, std::string help) {
  Option option{std::move(name), Type::choice, std::move(help)};
  for (const auto& named : names(Enum{})) option.words.push_back(named.first);
  return option;
}

OptionTable under(std::string_view heading, OptionTable options);
/// For what the command takes in another way.
OptionTable keywords_only(OptionTable options);
OptionTable hiding(OptionTable options, std::initializer_list<std::string_view> hidden);
OptionTable operator+(OptionTable first, const OptionTable& second);

std::string flag_of(std::string name);

/// The one of `known` that `typed` is most likely meant as, or nothing. Dashes count as
/// underscores.
std::string likely_name(std::string typed, const std::vector<std::string>& known);

/// The options that the user set. An absent one leaves the library's default in force.
struct Given : Record {
  [[nodiscard]] bool has(std::string_view name) const { return !(*this)[name].is_null(); }

  template <class T>
  [[nodiscard]] std::optional<T> get(std::string_view name) const {
    const Value& value = (*this)[name];
    if (value.is_null()) return std::nullopt;
    if constexpr (std::is_enum_v<T>) {
      return parse_name(tangentia::names(T{}), value.as<std::string>());
    } else if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool>) {
      const Index* whole = std::get_if<Index>(&value.content);
      return whole != nullptr ? static_cast<T>(*whole) : static_cast<T>(value.as<double>());
    } else {
      return value.as<T>();
    }
  }
  /// Empty if there are none.
  [[nodiscard]] std::vector<Index> counts(std::string_view name) const {
    return get<std::vector<Index>>(name).value_or({});
  }
  template <class T>
  void take(std::string_view name, T& target) const {
    if (std::optional<T> value = get<T>(name)) target = std::move(*value);
  }
  template <class T>
  void take(std::string_view name, std::optional<T>& target) const {
    if (has(name)) target = get<T>(name);
  }

  /// Refuses those that were given, since they would have no effect. False asks for none.
  void refuse_any(const std::vector<std::string>& unwanted, std::string_view reason) const;
};

}  // namespace tangentia::workflow
