#pragma once

#include <optional>
#include <span>
#include <string>

#include "tangentia/chart.hpp"

namespace tangentia::cli {

enum class PlotFormat { svg, pdf, png };

/// The charts side by side under a caption, as the bytes of a file. Nothing if there is no gnuplot.
std::optional<std::string> draw(std::span<const Chart> charts, PlotFormat format,
                                const std::string& caption = "");

}  // namespace tangentia::cli
