#pragma once

#include <string_view>
#include <vector>

#include "tangentia/synthetic.hpp"
#include "workflow/options.hpp"

// Parsers for the values of flags. They throw std::invalid_argument.

namespace tangentia::cli {

workflow::Value parse_value(const workflow::Option& option, const std::string& text);

/// A finite number.
double parse_real(std::string_view text);
/// A whole number that is not negative, also as 1e6.
Index parse_count(std::string_view text);
/// Counts and ranges, such as "1,4..8" or "2..30..2" with a stride.
std::vector<Index> parse_counts(std::string_view text);
/// Counts, ranges, and the words first, last and readout.
std::vector<Index> parse_layers(std::string_view text);
/// Bytes, such as "500M" or "8G".
double parse_size(std::string_view text);

/// Such as "-pi..-1,1..pi".
std::vector<Arc> parse_arcs(std::string_view text);

}  // namespace tangentia::cli
