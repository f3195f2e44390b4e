#pragma once

#include <functional>

#include "flags/flag_values.hpp"
#include "flags/options.hpp"

namespace tangentia::cli {

struct Flag {
  enum class Takes { nothing, optional_value, one_value, many_values };

  std::string name;     ///< Without dashes, it is a positional argument.
  std::string heading;  ///< In the help. Without one, the flag is hidden.
  std::string kind;     ///< What the help calls its value.
  std::string help;
  Takes takes;
  std::function<void(const std::string&)> store;
};

using FlagList = std::vector<Flag>;

/// Adds flags under one heading.
class Flags {
  template <class T>
  static T plain(const T&);
  template <class T>
  static T plain(const std::optional<T>&);

 public:
  Flags(FlagList& list, std::string heading) : list_(list), heading_(std::move(heading)) {}

  template <class T, class Parse>
  void parsed(const std::string& name, const std::string& kind, T& target, const std::string& help,
              const Parse& parse) {
    list_.push_back({name, heading_, kind, help, Flag::Takes::one_value,
                     [&target, parse](const std::string& text) { target = parse(text); }});
  }
  template <class T>
  void real(const std::string& name, T& target, const std::string& help) {
    parsed(name, "X", target, help, parse_real);
  }
  template <class T>
  void count(const std::string& name, T& target, const std::string& help) {
    parsed(name, "N", target, help, parse_count);
  }
  void text(const std::string& name, const std::string& kind, std::string& target,
            const std::string& help) {
    parsed(name, kind, target, help, std::identity{});
  }
  void list(const std::string& name, const std::string& kind, std::vector<std::string>& target,
            const std::string& help) {
    list_.push_back({name, heading_, kind, help, Flag::Takes::many_values,
                     [&target](const std::string& text) { target.push_back(text); }});
  }
  void toggle(const std::string& name, bool& target, const std::string& help) {
    list_.push_back({name, heading_, "", help, Flag::Takes::nothing,
                     [&target](const std::string& /*text*/) { target = true; }});
  }
  template <class T, class Value = decltype(plain(std::declval<T>()))>
  void choice(const std::string& name, T& target, const std::string& help,
              const std::type_identity_t<Names<Value>>& choices = names(Value{})) {
    parsed(name, listed_names(choices), target, help,
           [choices](const std::string& text) { return parse_name(choices, text); });
  }

 private:
  FlagList& list_;
  std::string heading_;
};

/// A flag for each of the options that lacks one so far.
void add_option_flags(FlagList& list, const workflow::OptionTable& table, workflow::Given& values);

// The groups that several commands share.

void add_file_flags(FlagList& list, DataFlags& data);
void add_sphere_flags(FlagList& list, SphereFlags& sphere);
void add_target_flags(FlagList& list, DataFlags& data);
void add_test_flags(FlagList& list, DataFlags& data);
/// Every command has these, and none of them changes a result.
void add_general_flags(FlagList& list, Options& options);
bool is_general_flag(const std::string& name);

}  // namespace tangentia::cli
