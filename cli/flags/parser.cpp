#include "flags/parser.hpp"

#include <CLI/CLI.hpp>

#include <format>

namespace tangentia::cli {
namespace {

void declare(CLI::App& command, const Flag& flag, Options& options) {
  const auto store = [flag, &options](const std::string& text) {
    options.given[flag.name].push_back(text);
    about(flag.name, [&] { flag.store(text); });
  };
  if (flag.takes == Flag::Takes::nothing) {
    command.add_flag_callback(flag.name, [store] { store(""); }, flag.help)->group(flag.heading);
    return;
  }
  const auto store_all = [store](const CLI::results_t& values) {
    std::ranges::for_each(values, store);
    return true;
  };
  using enum CLI::MultiOptionPolicy;
  CLI::Option& option = *command.add_option(flag.name, store_all, flag.help);
  option.type_name(flag.kind)->group(flag.heading);
  if (flag.takes == Flag::Takes::optional_value) option.expected(0, 1);
  if (option.nonpositional()) {
    option.multi_option_policy(flag.takes == Flag::Takes::many_values ? TakeAll : TakeLast);
  }
}

// Says which flag was probably meant, if one is unknown.
void refuse_mistyped(const CLI::App& command) {
  std::vector<std::string> known;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional() && !option->get_group().empty())
      known.push_back(option->get_name());
  }
  for (const std::string& argument : command.remaining()) {
    const std::string typed = argument.substr(0, argument.find('='));
    const std::string meant = typed.starts_with('-') ? workflow::likely_name(typed, known) : "";
    if (!meant.empty()) refuse("there is no flag {}; did you mean {}?", io::quote(typed), meant);
  }
}

}  // namespace

const Command* parse_arguments(int count, char** arguments, std::span<const Command> commands,
                               Options& options) {
  CLI::App app("Forecasts how gradient descent will train a neural network.", "tangentia");
  app.set_version_flag("--version", "tangentia " + std::string(version()));
  app.footer(
      "Examples:\n"
      "  tangentia forecast wine.csv --label quality\n"
      "  tangentia forecast --help");
  app.require_subcommand(0, 1);
  options.arguments.assign(arguments + 1, arguments + count);
  for (const Command& command : commands) {
    CLI::App& declared = *app.add_subcommand(command.name, command.summary);
    if (!std::ranges::contains(options.arguments, command.name)) continue;
    std::string footer = "Examples:";
    for (const std::string& example : command.examples) {
      footer += std::format("\n  tangentia {} {}", command.name, example);
    }
    declared.footer(footer);
    FlagList flags;
    command.add_flags(flags, options);
    add_general_flags(flags, options);
    for (const Flag& flag : flags) declare(declared, flag, options);
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    for (const CLI::App* command : app.get_subcommands()) refuse_mistyped(*command);
    refuse("{}\nRun with --help for the flags.", error.what());
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return &command;
  }
  refuse("a command is needed.\n\n{}", app.help());
}

}  // namespace tangentia::cli
