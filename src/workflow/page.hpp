#pragma once

#include "workflow/answer.hpp"

namespace tangentia::workflow {

struct Picture {
  std::string title;
  std::optional<std::string> svg;  ///< Absent if gnuplot is.
  bool is_photograph = false;
};

struct Page {
  std::string title;
  std::vector<Picture> pictures;
  std::string command{};  ///< That repeats the answer.
  std::optional<std::uint64_t> seed{};
};

/// The answer as a part of a page, such as a notebook. Its styles apply to nothing else.
std::string as_section(const Words& words, const Page& page);

/// One page that needs no other file and runs no script.
std::string as_html(const Words& words, const Page& page);

}  // namespace tangentia::workflow
