#include <filesystem>

#include "commands/checkpoint.hpp"
#include "commands/commands.hpp"
#include "io/arrays.hpp"
#include "output/exports.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFashion = "/usr/share/datasets/fashion-mnist/";
constexpr Index kTinyImages = 1200;

void declare_reproduce(FlagList& list, Options& options) {
  Flags flags(list, "Experiment");
  flags.text("ID", "", options.experiment, "Such as basri-6a, or all");
  flags.toggle("--list", options.list, "List the experiments");
  flags.toggle("--full", options.full, "The paper's protocol, which can take days");
  flags.toggle("--tiny", options.tiny, "A quick run that only shows that the experiment works");
  add_option_flags(list, workflow::reproduce_interface().options, options.values);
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
      refuse("basri-1a needs the package dataset-fashion-mnist, or your own --images");
  }
  if (options.tiny) read.limit = kTinyImages;
  io::Dataset images = io::read_dataset(read);
  return {std::move(images.x), std::move(images.y)};
}

// Finished work lies in the cache until the whole command is complete.
void keep_in(const fs::path& folder, ReproduceOptions& settings) {
  settings.remember = [folder](const std::string& key, const Vector& values) {
    try {
      fs::create_directories(folder);
      io::write_npy(folder / (key + ".npy"), MatrixView(values.data(), 1, std::ssize(values)));
    } catch (const std::exception&) {
      // A figure should not fail for want of a cache.
    }
  };
  settings.recall = [folder](const std::string& key) {
    if (std::error_code unreadable; !fs::exists(folder / (key + ".npy"), unreadable))
      return Vector{};
    io::InputFile file(folder / (key + ".npy"));
    const Matrix values = io::read_npy(file, 1).values;
    return Vector(values.data(), values.data() + values.size());
  };
}

Answer list_experiments() {
  Answer answer;
  workflow::List listed;
  for (const auto& [id, title] : experiments()) {
    answer.lines.push_back(std::format("{:<12}{}", id, title));
    listed.emplace_back(workflow::Record{{"id", id}, {"title", title}});
  }
  answer.fields.set("experiments", listed);
  return answer;
}

void check_flags(const Options& options) {
  if (options.experiment.empty()) refuse("name an experiment, or all; --list shows them");
  if (options.full && options.tiny) refuse("--full and --tiny exclude each other");
  if (options.experiment == "all")
    options.refuse_any({"--plot"}, "is for one figure; --out FOLDER writes them all");
  const auto given =
      std::ranges::count_if(std::array{"--images", "--labels", "--test", "--test-labels"},
                            [&](const char* flag) { return options.given.contains(flag); });
  if (given % 4 != 0)
    refuse("your own images need all of --images, --labels, --test and --test-labels");
  if (!options.out.empty() && options.is_first_rank()) fs::create_directories(options.out);
}

Answer answer_reproduce(const Options& given) {
  if (given.list) return list_experiments();
  check_flags(given);
  Options options = given;
  const char* size = options.full ? "full" : options.tiny ? "tiny" : "standard";
  options.values.set("size", size);
  ReproduceOptions sources{.images = [&](bool test) { return read_images(options, test); }};
  const fs::path cache = cache_folder() / std::format("reproduce-{}-{}-{}-{}", version(),
                                                      options.experiment, size, options.seed());
  const bool resumable = options.is_first_rank() && !options.tiny;
  if (resumable) keep_in(cache, sources);
  const auto write = [&](const Figure& figure, const std::string& caption) {
    if (!options.out.empty() && options.is_first_rank())
      write_plot(fs::path(options.out) / (figure.id + ".svg"), figure.charts, caption);
  };
  Answer answer = run_workflow(options, {}, {}, [&](const workflow::Request& request) {
    return run_reproduce(request, options.experiment, sources, write);
  });
  if (std::error_code kept; resumable && !answer.cancelled) fs::remove_all(cache, kept);
  return answer;
}

}  // namespace

Command reproduce_command() {
  return {"reproduce",
          "Run an experiment of the papers",
          {"--list", "basri-6b --plot figure.pdf", "all --report papers.html"},
          declare_reproduce,
          answer_reproduce,
          true};
}

}  // namespace tangentia::cli
