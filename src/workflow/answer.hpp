#pragma once

#include <chrono>
#include <functional>

#include "core/words.hpp"
#include "tangentia/chart.hpp"
#include "workflow/value.hpp"

namespace tangentia::workflow {

/// Rows of cells, with the headings first.
using TextTable = std::vector<std::vector<std::string>>;

/// Python shows no more of a table, since its fields have every row.
inline constexpr std::size_t kMostShownRows = 120;

/// One of the few large figures with which a page begins.
struct Headline {
  std::string value;
  std::string label;
};

/// What a workflow has to say to a person. Options are spelled as flags.
struct Words {
  std::vector<std::string> lines;  ///< The answer itself.
  std::vector<TextTable> tables;
  std::vector<std::string> notes;  ///< What was read and how it was computed.
  std::vector<Headline> headlines{};

  [[nodiscard]] std::string text() const;
};

struct Answer : Words {
  Record fields;
  Record arrays;           ///< The fields that JSON leaves out.
  bool cancelled = false;  ///< The answer is partial.

  std::vector<Chart> charts;
  std::size_t plotted = 1;  ///< How many of them make the main figure.
  std::string caption;
  /// The headings and rows for a spreadsheet, if those are not the charts' numbers.
  std::function<std::vector<List>()> rows;
};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Whether the step is 0 or a power of ten, the steps that a short table shows.
bool is_decade(Index step);

/// The first few positions below `count` for which `holds`, which is asked about each once.
std::string listed_positions(Index count, const std::function<bool(Index)>& holds);

std::string percent(double share);
/// Such as "14 ms" or "2.5 h".
std::string duration(double seconds);

}  // namespace tangentia::workflow
