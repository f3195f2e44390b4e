#include "output/exports.hpp"

#include <filesystem>
#include <print>
#include <set>

#include "io/files.hpp"
#include "io/foreign.hpp"
#include "output/gnuplot.hpp"
#include "output/json.hpp"
#include "workflow/page.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

PlotFormat format_of(const fs::path& path) {
  const Names<PlotFormat> formats{
      {".svg", PlotFormat::svg}, {".pdf", PlotFormat::pdf}, {".png", PlotFormat::png}};
  const auto found = std::ranges::find(formats, io::folded(path.extension().string()),
                                       &Names<PlotFormat>::value_type::first);
  if (found == formats.end())
    refuse("--plot {}: the name must end in .svg, .pdf or .png", path.string());
  return found->second;
}

void say_gnuplot_is_missing(const std::string& consequence) {
  std::print(stderr,
             "tangentia: {}, since gnuplot is missing. Install it, with: sudo apt-get install "
             "gnuplot-nox\n",
             consequence);
}

// A spreadsheet would run text that starts like a formula.
std::string csv_cell(const workflow::Value& content) {
  const Json value = json_of(content);
  if (!value.is_string()) return value.dump() == "null" ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::vector<workflow::List> chart_rows(std::span<const Chart> charts) {
  std::vector<workflow::List> rows{{"chart", "series", "x", "y", "low", "high"}};
  for (const Chart& chart : charts) {
    for (const Series& series : chart.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const bool band = !series.low.empty();
        rows.push_back({chart.title, series.label.empty() ? chart.y.label : series.label,
                        series.x[i], series.y[i], band ? series.low[i] : NAN,
                        band ? series.high[i] : NAN});
      }
    }
  }
  return rows;
}

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the answer");
  }
}

void write_csv(const std::string& path, const Answer& answer) {
  std::string text;
  for (const workflow::List& row : answer.rows ? answer.rows() : chart_rows(answer.charts)) {
    for (const workflow::Value& cell : row) text += csv_cell(cell) + ',';
    text.back() = '\n';
  }
  if (path == kStandardOutput) {
    print_text(text);
  } else {
    io::write_file(path, text);
  }
}

std::string for_a_shell(const std::string& word) {
  const auto plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("_-./,=:+").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

void write_report(const Answer& answer, const Options& options) {
  workflow::Page page{
      .title = options.arguments.at(0), .command = "tangentia", .seed = options.seed()};
  for (const std::string& argument : options.arguments) page.command += " " + for_a_shell(argument);
  for (const Chart& chart : answer.charts)
    page.pictures.emplace_back(chart.title, draw({&chart, 1}, PlotFormat::svg), chart.photograph);
  io::write_file(options.report, as_html(answer, page));
  if (!page.pictures.empty() && !page.pictures[0].svg)
    say_gnuplot_is_missing(options.report + " has no charts");
}

void print_answer(Answer& answer, const Options& options) {
  if (options.csv == kStandardOutput) {
    for (const auto* lines : {&answer.lines, &answer.notes}) {
      for (const std::string& line : *lines) std::println(stderr, "{}", line);
    }
  } else if (options.json) {
    Json json = json_of(std::exchange(answer.fields, {}));
    json["notes"] = answer.notes;
    print_text(json.dump(2, ' ', false, Json::error_handler_t::replace));
    print_text("\n");
  } else {
    print_text(answer.text());
  }
}

// Refuses one of the input files, and a folder that does not exist.
void check_output(const std::string& path, const Options& options) {
  if (path.empty()) return;
  const DataFlags& data = options.data;
  for (const std::string& input :
       {data.read.file, data.read.labels_file, data.test_file, data.test_labels_file}) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent)) {
      refuse("{} is an input file, and is not overwritten; choose another name", path);
    }
  }
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    refuse("cannot write {}: its folder does not exist", path);
  }
}

}  // namespace

void check_matrix_output(const Options& options, std::string_view extension) {
  check_output(options.out, options);
  io::check_extension(options.out, extension);
}

void check_exports(const Options& options) {
  if (!options.plot.empty()) format_of(options.plot);
  if (options.csv == kStandardOutput && options.json)
    refuse("--csv needs a file name beside --json");
  io::check_extension(options.csv, ".csv");
  io::check_extension(options.report, ".html");
  io::check_extension(options.checkpoint, ".json");
  std::set<fs::path> paths;
  for (const std::string& path :
       {options.report, options.plot, options.csv, options.out, options.checkpoint}) {
    if (path.empty() || path == kStandardOutput) continue;
    if (path != options.out) check_output(path, options);
    if (!paths.insert(fs::weakly_canonical(fs::absolute(path))).second)
      refuse("{} is named for two outputs", path);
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

void write_answer(Answer answer, const Options& options) {
  print_answer(answer, options);
  if (!options.csv.empty()) write_csv(options.csv, answer);
  if (!options.plot.empty()) {
    write_plot(options.plot,
               std::span(answer.charts).first(std::min(answer.charts.size(), answer.plotted)),
               answer.caption);
  }
  if (!options.report.empty()) write_report(answer, options);
}

}  // namespace tangentia::cli
