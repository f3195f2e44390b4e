#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tangentia/chart.hpp"
#include "tangentia/presets.hpp"

namespace tangentia::cli {

using Json = nlohmann::ordered_json;

struct TextTable {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

/// What a command has to say, for a person and for a program.
struct Answer {
  std::vector<std::string> lines;  ///< The answer itself, in words.
  std::vector<TextTable> tables;
  std::vector<std::string> notes;  ///< What was read and how it was computed.
  Json json = Json::object();
  bool cancelled = false;  ///< The answer is partial.

  std::vector<Chart> charts;
  std::size_t plotted = 1;  ///< How many of them --plot draws.
  std::string caption;
  /// The headings and rows of --csv, if those are not the charts' numbers.
  std::function<std::vector<Json>()> rows;
};

/// Throws if standard output cannot take it.
void print_text(std::string_view text);
/// As JSON, this takes the answer's own.
void print_answer(Answer& answer, bool as_json);

/// The lines and the notes on standard error, where standard output has the numbers.
void print_aside(const Answer& answer);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// Whether the step is 0 or a power of ten, the steps that a short table shows.
bool is_decade(Index step);

/// The first few positions below `count` for which `holds`, which is asked about each once.
std::string listed_positions(Index count, const std::function<bool(Index)>& holds);

std::string network_note(const DescribedNetwork& network);

std::string percent(double share);
/// Such as "14 ms" or "2.5 h".
std::string duration(double seconds);

}  // namespace tangentia::cli
