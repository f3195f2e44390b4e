#include <filesystem>
#include <format>

#include "checkpoint.hpp"
#include "commands.hpp"
#include "exports.hpp"
#include "io/arrays.hpp"
#include "problem.hpp"
#include "sweep_answer.hpp"
#include "tangentia/reproduce.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFashion = "/usr/share/datasets/fashion-mnist/";
constexpr Index kTinyImages = 1200;

void declare_reproduce(FlagList& list, Options& options) {
  Flags flags(list, "Experiment");
  flags.text("ID", "", options.experiment, "Such as basri-6a, or all");
  flags.toggle("--list", options.list, "List the experiments");
  flags.toggle("--full", options.full,
               "The paper's protocol, which can take days; it resumes if interrupted");
  flags.toggle("--tiny", options.tiny, "A quick run that only shows that the experiment works");
  flags.count("--seed", options.network.seed, "[0]");
  flags.text("--out", "FOLDER", options.out, "Write each figure there as ID.svg");
  Flags images(list, "Images for basri-1a [Debian's Fashion-MNIST]");
  images.text("--images", "FILE", options.data.read.file, "Training images, as IDX");
  images.text("--labels", "FILE", options.data.read.labels_file, "Their classes");
  images.text("--test", "FILE", options.data.test_file, "Test images");
  images.text("--test-labels", "FILE", options.data.test_labels_file, "Their classes");
}

Samples read_images(const Options& options, bool test) {
  const DataFlags& data = options.data;
  io::ReadOptions read{.file = test ? data.test_file : data.read.file,
                       .labels_file = test ? data.test_labels_file : data.read.labels_file,
                       .classes = true};
  if (data.read.file.empty()) {
    read.file = std::format("{}{}-images-idx3-ubyte.gz", kFashion, test ? "t10k" : "train");
    read.labels_file = std::format("{}{}-labels-idx1-ubyte.gz", kFashion, test ? "t10k" : "train");
    if (!fs::exists(read.file))
      io::refuse("basri-1a needs the package dataset-fashion-mnist, or your own --images");
  }
  if (options.tiny) read.limit = kTinyImages;
  io::Dataset images = io::read_dataset(read);
  return {std::move(images.x), std::move(images.y)};
}

// Finished work lies in the cache until the whole command is complete.
void keep_in(const fs::path& folder, ReproduceOptions& settings) {
  settings.remember = [folder](const std::string& key, const Vector& values) {
    fs::create_directories(folder);
    io::write_npy(folder / (key + ".npy"), MatrixView(values.data(), 1, std::ssize(values)));
  };
  settings.recall = [folder](const std::string& key) {
    if (!fs::exists(folder / (key + ".npy"))) return Vector{};
    io::InputFile file(folder / (key + ".npy"));
    const Matrix values = io::read_npy(file, 1).values;
    return Vector(values.data(), values.data() + values.size());
  };
}

std::string caption_of(const Figure& figure) {
  return figure.id +
         (figure.reduction.empty() ? ", at the paper's size" : ", reduced: " + figure.reduction);
}

Json to_json(const Figure& figure) {
  Json findings = Json::array();
  for (const Finding& finding : figure.findings) {
    findings.push_back({{"claim", finding.claim},
                        {"paper", finding.paper},
                        {"ours", finding.ours},
                        {"holds", finding.holds}});
  }
  Json json{{"id", figure.id},
            {"title", figure.title},
            {"reduction", figure.reduction},
            {"findings", findings}};
  if (figure.paper_exponent) {
    put_law(json, "", figure.exponent);
    json["paper_exponent"] = *figure.paper_exponent;
  }
  return json;
}

Answer describe(const std::vector<Figure>& figures, bool all) {
  Answer answer{.tables = {{{"figure", "result", "paper", "ours", "agrees"}}}};
  Index agreeing = 0;
  if (all) answer.json["figures"] = Json::array();
  for (const Figure& figure : figures) {
    for (const Finding& finding : figure.findings) {
      answer.tables[0].rows.push_back(
          {figure.id, finding.claim, finding.paper, finding.ours, finding.holds ? "yes" : "no"});
      agreeing += finding.holds;
    }
    for (Chart chart : figure.charts) {
      if (all) chart.title = figure.id + ": " + chart.title;
      answer.charts.push_back(chart);
    }
    answer.notes.push_back(caption_of(figure) + ".");
    (all ? answer.json["figures"].emplace_back() : answer.json) = to_json(figure);
    answer.caption = caption_of(figure);
  }
  answer.plotted = answer.charts.size();
  answer.lines.push_back(std::format(
      "{}{} of {} agree with the paper{}.", all || figures.empty() ? "" : figures[0].title + ": ",
      agreeing, io::counted(std::ssize(answer.tables[0].rows), "result"), all ? "s" : ""));
  return answer;
}

Answer list_experiments() {
  Answer answer;
  for (const auto& [id, title] : experiments()) {
    answer.lines.push_back(std::format("{:<12}{}", id, title));
    answer.json["experiments"].push_back({{"id", id}, {"title", title}});
  }
  return answer;
}

void check_flags(const Options& options) {
  if (options.experiment.empty()) io::refuse("name an experiment, or all; --list shows them");
  if (options.full && options.tiny) io::refuse("--full and --tiny exclude each other");
  if (options.experiment == "all")
    refuse_flags(options, {"--plot"}, "is for one figure; --out FOLDER writes them all");
  const auto given =
      std::ranges::count_if(std::array{"--images", "--labels", "--test", "--test-labels"},
                            [&](const char* flag) { return options.given.contains(flag); });
  if (given % 4 != 0)
    io::refuse("your own images need all of --images, --labels, --test and --test-labels");
  if (!options.out.empty() && options.is_first_rank()) fs::create_directories(options.out);
}

Answer run_reproduce(const Options& options) {
  if (options.list) return list_experiments();
  check_flags(options);
  const bool all = options.experiment == "all";
  const Terminal terminal(options);
  using enum ExperimentSize;
  ReproduceOptions settings{.size = options.full   ? full
                                    : options.tiny ? tiny
                                                   : standard,
                            .seed = options.network.seed,
                            .images = [&](bool test) { return read_images(options, test); }};
  const fs::path cache =
      cache_folder() / std::format("reproduce-{}-{}-{}-{}", version(), options.experiment,
                                   options.full ? "full" : "standard", settings.seed);
  // One standard figure is cheap to repeat, and should not fail for want of a cache.
  const bool resumable = options.is_first_rank() && (options.full || (all && !options.tiny));
  if (resumable) keep_in(cache, settings);

  std::vector<Figure> figures;
  bool cancelled = false;
  try {
    for (const Experiment& experiment :
         all ? experiments() : std::vector<Experiment>{{options.experiment}}) {
      settings.on_estimate = [&](double seconds) {
        if (seconds >= 1)
          terminal.say(
              std::format("{}: this part should take about {}.", experiment.id, duration(seconds)));
      };
      const Figure& figure =
          figures.emplace_back(reproduce(experiment.id, settings, terminal.execution()));
      if (!options.out.empty() && options.is_first_rank())
        write_plot(fs::path(options.out) / (figure.id + ".svg"), figure.charts, caption_of(figure));
    }
    if (resumable) fs::remove_all(cache);
  } catch (const Cancelled&) {
    cancelled = true;
  }
  Answer answer = describe(figures, all);
  if (options.tiny)
    answer.lines = {"A tiny run shows that an experiment works; its results mean nothing."};
  answer.cancelled = cancelled;
  if (cancelled)
    answer.lines.emplace_back(resumable ? "It was interrupted; the same command resumes."
                                        : "It was interrupted.");
  return answer;
}

}  // namespace

Command reproduce_command() {
  return {"reproduce",
          "Run an experiment of the papers",
          {"--list", "basri-6b --plot figure.pdf", "all --report papers.html"},
          declare_reproduce,
          run_reproduce,
          true};
}

}  // namespace tangentia::cli
