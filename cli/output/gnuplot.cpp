#include "output/gnuplot.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <system_error>

#include "io/files.hpp"
#include "io/text.hpp"

namespace tangentia::cli {
namespace {

constexpr int kWidth = 520;
constexpr int kPlotHeight = 360;
constexpr int kAxisHeight = 60;
constexpr int kLegendRow = 19;
constexpr std::size_t kLettersAcross = 64;
constexpr int kPhotographSide = 240;
constexpr int kCaptionHeight = 20;

// Every byte that could mean something to gnuplot, such as a backquote, is an octal escape. So are
// digits, which it would take for more of the escape before them.
std::string literal_of(std::string_view text) {
  std::string literal = "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < ' ') {
      literal += ' ';
    } else {
      literal += byte > 127 || std::isalpha(byte) != 0 ? std::string(1, text[i])
                                                       : std::format("\\{:03o}", byte);
    }
    // The SVG terminal leaves "&#" unescaped; a word joiner breaks it up unseen.
    if (text.substr(i, 2) == "&#") literal += "\u2060";
  }
  return literal + '"';
}

std::string colour_of(const Series& series) {
  return std::format("lc rgb '{}'", kPalette[series.colour % kPalette.size()]);
}

std::string axis_commands(char name, const Axis& axis, std::pair<double, double> range,
                          double room) {
  auto [low, high] = range;
  // Values are written with seven digits.
  if (high - low < 1e-5 * std::abs(high)) low = high;
  if (axis.log) {
    const double factor = low < high ? std::pow(high / low, room) : 2;
    range = {low / factor, high * factor};
  } else {
    const double margin = room * (low < high ? high - low : 10 * (std::abs(low) + 0.1));
    range = {low - margin, high + margin};
  }
  low = axis.min.value_or(range.first);
  high = axis.max.value_or(std::max(range.second, low + 1e-300));
  std::string commands =
      std::format("set {0}label {1} offset {4} noenhanced\nset {0}range [{2:e}:{3:e}]\n", name,
                  literal_of(axis.label), low, high, name == 'x' ? "0,0.8" : "1.5,0");
  // Over so short a range, a logarithmic axis would have hardly any ticks.
  if (!axis.log || high < 3 * low) return commands;
  commands += std::format("set logscale {}\n", name);
  if (high > 300 * low) return commands + std::format("set format {} '10^{{%L}}'\n", name);
  std::vector<std::string> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       ++power) {
    for (const int digit : {1, 2, 3, 5, 7}) {
      if (high < 20 * low || digit % 4 != 3)
        ticks.push_back(std::format("{:e}", digit * std::pow(10.0, power)));
    }
  }
  return commands + std::format("set {}tics ({})\n", name, joined(ticks, ","));
}

std::string style_of(const Series& series) {
  const int symbol = std::array{7, 5, 9, 13, 11}[series.colour % 5];
  const double size = series.x.size() > 100 ? 0.3 : 0.6;
  switch (series.mark) {
    case Mark::line: return "lines lw 2";
    case Mark::dashes: return "lines lw 1.6 dt 2";
    case Mark::bars:
      return std::format("impulses lw {}", std::clamp<std::size_t>(200 / series.x.size(), 1, 24));
    case Mark::joined_points:
      return std::format("linespoints lw 1.2 pt {} ps {}", symbol, 0.8 * size);
    case Mark::points: break;
  }
  return std::format("points pt {} ps {}", symbol, size);
}

std::string series_commands(const Chart& chart) {
  const bool bars = std::ranges::count(chart.series, Mark::bars, &Series::mark) > 0;
  std::string script = axis_commands('x', chart.x, extent(chart, &Series::x), bars ? 0.12 : 0.03) +
                       axis_commands('y', chart.y, extent(chart, &Series::y), 0.06);
  std::vector<std::string> plots;
  for (const auto& [s, series] : std::views::enumerate(chart.series)) {
    std::string rows;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (!is_drawn(chart, series.x[i], series.y[i])) continue;
      const bool band = !series.low.empty() && is_drawn(chart, series.x[i], series.low[i]);
      rows += std::format("{:.7g} {:.7g} {:.7g} {:.7g}\n", series.x[i], series.y[i],
                          band ? series.low[i] : series.y[i], band ? series.high[i] : series.y[i]);
    }
    if (rows.empty()) continue;
    script += std::format("$data{} << END\n{}END\n", s, rows);
    if (!series.low.empty()) {
      plots.push_back(std::format("$data{} using {} {} notitle", s,
                                  series.mark == Mark::line
                                      ? "1:3:4 with filledcurves fs transparent solid 0.2 noborder"
                                      : "1:2:3:4 with yerrorbars pt -1",
                                  colour_of(series)));
    }
    plots.push_back(std::format("$data{} using 1:2 with {} {} title {} noenhanced", s,
                                style_of(series), colour_of(series), literal_of(series.label)));
  }
  for (const auto& [m, marker] : std::views::enumerate(chart.markers)) {
    if (!is_drawn(chart, marker.x, 1)) continue;
    const std::string style = m % 2 == 0 ? "lc rgb '#777777' lw 1.3 dt 3" : "lc rgb 'black' lw 1";
    script +=
        std::format("set arrow from first {0:e}, graph 0 to first {0:e}, graph 1 nohead {1}\n",
                    marker.x, style);
    plots.push_back(
        std::format("keyentry with lines {} title {} noenhanced", style, literal_of(marker.label)));
  }
  if (plots.empty()) plots.emplace_back("NaN notitle");
  return script + std::format("plot {}\n", joined(plots, ", "));
}

std::string image_commands(const Chart& chart) {
  const Matrix& first = chart.image[0];
  std::string script = std::format(
      "unset tics\nunset border\nunset grid\nset size ratio -1\nset xrange [-0.5:{}]\nset yrange "
      "[{}:-0.5]\n$image << END\n",
      static_cast<double>(first.cols()) - 0.5, static_cast<double>(first.rows()) - 0.5);
  for (Index i = 0; i < first.rows(); ++i) {
    for (Index j = 0; j < first.cols(); ++j) {
      script += std::format("{} {}", j, i);
      for (std::size_t plane = 0; plane < (chart.photograph ? 3 : 1); ++plane) {
        const double value = chart.image[plane % chart.image.size()](i, j);
        script +=
            std::format(" {:.5g}", chart.photograph ? 255 * std::clamp(value, 0.0, 1.0) : value);
      }
      script += '\n';
    }
    script += '\n';
  }
  if (chart.photograph)
    return script +
           "END\nset margins 0.2,0.2,0.2,2\nset title offset 0,-0.7\nplot $image with rgbimage "
           "notitle\n";
  return script + std::format(
                      "END\nset cbtics\nset palette defined (0 'white', 1 '{}', 2 'black')\nplot "
                      "$image with image notitle\n",
                      kPalette[0]);
}

// The legend lies below the plot, in columns that fit its longest label.
int legend_rows(const Chart& chart) {
  std::vector<std::size_t> lengths;
  for (const Series& series : chart.series) {
    if (!series.label.empty()) lengths.push_back(series.label.size());
  }
  for (const Marker& marker : chart.markers) lengths.push_back(marker.label.size());
  if (lengths.empty()) return 0;
  const std::size_t columns =
      std::max<std::size_t>(kLettersAcross / (std::ranges::max(lengths) + 5), 1);
  return static_cast<int>((lengths.size() + columns - 1) / columns);
}

std::vector<std::string> wrapped(const std::string& caption, std::size_t letters) {
  std::vector<std::string> lines;
  for (const std::string_view word : split(caption, " ")) {
    if (lines.empty() || lines.back().size() + word.size() > letters) lines.emplace_back();
    lines.back().append(word) += ' ';
  }
  return lines;
}

std::string script_for(std::span<const Chart> charts, PlotFormat format,
                       const std::string& caption) {
  const int columns = std::min<int>(static_cast<int>(charts.size()), charts.size() == 4 ? 2 : 3);
  const int rows = (static_cast<int>(charts.size()) + columns - 1) / columns;
  const bool are_photographs = std::ranges::all_of(charts, &Chart::photograph);
  const int width = columns * (are_photographs ? kPhotographSide : kWidth);
  const std::vector<std::string> captions = wrapped(caption, static_cast<std::size_t>(width / 6));
  const int bottom = kCaptionHeight * static_cast<int>(captions.size());
  const int legend = kLegendRow * std::ranges::max(charts | std::views::transform(legend_rows));
  const int each = are_photographs ? kPhotographSide + kCaptionHeight : kPlotHeight + legend;
  const int height = rows * each + bottom;
  std::string script = "set encoding utf8\nset terminal ";
  if (format == PlotFormat::svg)
    script +=
        std::format("svg size {},{} font 'sans-serif,15' butt background 'white'\n", width, height);
  if (format == PlotFormat::pdf)
    script += std::format("pdfcairo butt size {}in,{}in font 'sans-serif,13'\n", width / 110.0,
                          height / 110.0);
  if (format == PlotFormat::png)
    script += std::format(
        "pngcairo butt size {},{} font 'sans-serif,11' fontscale 2 linewidth 2 pointscale 2.6\n",
        2 * width, 2 * height);
  const int small_font = format == PlotFormat::png ? 8 : 10;
  script += "set multiplot\n";
  for (int i = 0; i < std::ssize(charts); ++i) {
    const int above = (i / columns + 1) * each;
    script += std::format(
        "reset\nset size {:f},{:f}\nset origin {:f},{:f}\nset title {} noenhanced\nset border 3 lc "
        "rgb '#444444'\n"
        "set tics nomirror out scale 0.5,0.25\nset xtics offset 0,0.4\nset ytics offset 0.6,0\nset "
        "grid lt 1 lw 0.5 lc rgb '#e2e2e2'\nset key Left reverse samplen 1.6\n"
        "set errorbars small\nset pointintervalbox 0\n",
        1.0 / columns, 1.0 * each / height, 1.0 * (i % columns) / columns, 1 - 1.0 * above / height,
        literal_of(charts[i].title));
    for (int line = 0; i == 0 && line < std::ssize(captions); ++line) {
      script += std::format(
          "set label {} at screen 0.5,{:f} center noenhanced font ',{}' tc rgb '#555555'\n",
          literal_of(captions[line]), (bottom - (line + 0.3) * kCaptionHeight) / height,
          small_font);
    }
    if (charts[i].image.empty()) {
      const double legend_top = 1 - 1.0 * (above - legend) / height;
      script += std::format(
          "set bmargin at screen {:f}\nset key at screen {:f},{:f} center top maxrows {} font "
          "',{}'\n",
          legend_top + 1.0 * kAxisHeight / height, (i % columns + 0.5) / columns, legend_top,
          std::max(legend_rows(charts[i]), 1), small_font + 2);
    }
    script += charts[i].image.empty() ? series_commands(charts[i]) : image_commands(charts[i]);
  }
  return script + "unset multiplot\n";
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string contents(const File& file) {
  return std::string(io::InputFile(std::format("/dev/fd/{}", fileno(file.get()))).read());
}

}  // namespace

std::optional<std::string> draw(std::span<const Chart> charts, PlotFormat format,
                                const std::string& caption) {
  const std::string script = script_for(charts, format, caption);
  const File streams[] = {
      {std::tmpfile(), std::fclose}, {std::tmpfile(), std::fclose}, {std::tmpfile(), std::fclose}};
  if (!streams[0] || !streams[1] || !streams[2] ||
      std::fputs(script.c_str(), streams[0].get()) < 0 ||
      std::fseek(streams[0].get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i)
    posix_spawn_file_actions_adddup2(&actions, fileno(streams[i].get()), i);
  std::string arguments[] = {"gnuplot", "--default-settings", "/dev/stdin"};
  char* const pointers[] = {arguments[0].data(), arguments[1].data(), arguments[2].data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, "gnuplot", &actions, nullptr, pointers, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return std::nullopt;
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start gnuplot");
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("gnuplot failed: " + contents(streams[2]));
  return contents(streams[1]);
}

}  // namespace tangentia::cli
