#include "exports.hpp"

#include <filesystem>
#include <print>
#include <set>

#include "gnuplot.hpp"
#include "io/files.hpp"
#include "io/foreign.hpp"
#include "problem.hpp"
#include "report.hpp"
#include "tangentia/names.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

PlotFormat format_of(const fs::path& path) {
  const Names<PlotFormat> formats{
      {".svg", PlotFormat::svg}, {".pdf", PlotFormat::pdf}, {".png", PlotFormat::png}};
  const auto found = std::ranges::find(formats, io::folded(path.extension().string()),
                                       &Names<PlotFormat>::value_type::first);
  if (found == formats.end())
    io::refuse("--plot {}: the name must end in .svg, .pdf or .png", path.string());
  return found->second;
}

void say_gnuplot_is_missing(const std::string& consequence) {
  std::print(stderr,
             "tangentia: {}, since gnuplot is missing. Install it, with: sudo apt-get install "
             "gnuplot-nox\n",
             consequence);
}

// A spreadsheet would run text that starts like a formula.
std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_string()) return value.dump();
  const auto& text = value.get_ref<const std::string&>();
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::vector<Json> chart_rows(std::span<const Chart> charts) {
  std::vector<Json> rows{{"chart", "series", "x", "y", "low", "high"}};
  for (const Chart& chart : charts) {
    for (const Series& series : chart.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const bool band = !series.low.empty();
        rows.push_back({chart.title, series.label.empty() ? chart.y.label : series.label,
                        series.x[i], series.y[i], band ? Json(series.low[i]) : Json(),
                        band ? Json(series.high[i]) : Json()});
      }
    }
  }
  return rows;
}

void write_csv(const std::string& path, const Answer& answer) {
  std::string text;
  for (const Json& row : answer.rows ? answer.rows() : chart_rows(answer.charts)) {
    for (const Json& cell : row) text += csv_cell(cell) + ',';
    text.back() = '\n';
  }
  if (path == kStandardOutput) {
    print_text(text);
  } else {
    io::write_file(path, text);
  }
}

}  // namespace

void check_exports(const Options& options) {
  if (!options.plot.empty()) format_of(options.plot);
  if (options.csv == kStandardOutput && options.json)
    io::refuse("--csv needs a file name beside --json");
  io::check_extension(options.csv, ".csv");
  io::check_extension(options.report, ".html");
  io::check_extension(options.checkpoint, ".json");
  std::set<fs::path> paths;
  for (const std::string& path :
       {options.report, options.plot, options.csv, options.out, options.checkpoint}) {
    if (path.empty() || path == kStandardOutput) continue;
    if (path != options.out) check_output(path, options);
    if (!paths.insert(fs::weakly_canonical(fs::absolute(path))).second)
      io::refuse("{} is named for two outputs", path);
  }
}

void write_plot(const std::string& path, std::span<const Chart> charts,
                const std::string& caption) {
  if (charts.empty()) {
    std::print(stderr, "tangentia: {} was not written, since this answer has no chart.\n", path);
  } else if (const std::optional<std::string> bytes = draw(charts, format_of(path), caption)) {
    io::write_file(path, *bytes);
  } else {
    say_gnuplot_is_missing(path + " was not written");
  }
}

void write_exports(const Answer& answer, const Options& options) {
  if (!options.csv.empty()) write_csv(options.csv, answer);
  if (!options.plot.empty()) {
    write_plot(options.plot,
               std::span(answer.charts).first(std::min(answer.charts.size(), answer.plotted)),
               answer.caption);
  }
  if (options.report.empty()) return;
  const Report report = make_report(answer, options);
  io::write_file(options.report, report.html);
  if (report.lacks_charts) say_gnuplot_is_missing(options.report + " has no charts");
}

}  // namespace tangentia::cli
