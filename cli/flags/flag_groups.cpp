
#include "flags/flags.hpp"

namespace tangentia::cli {
namespace {

std::string kind_of(const workflow::Option& option) {
  using enum workflow::Type;
  switch (option.type) {
    case real: return "X";
    case unbounded: return "X|inf";
    case count:
    case seed: return "N";
    case counts: return "LIST";
    case reals: return "X,X,...";
    case layers: return "1,2|1..3|readout";
    case on_off: return "on|off";
    case choice: return joined(option.words, "|");
    case choices: return "NAMES";
    case toggle: break;
  }
  return "";
}

}  // namespace

void add_option_flags(FlagList& list, const workflow::OptionTable& table, workflow::Given& values) {
  for (const workflow::Option& option : table) {
    if (!option.has_flag || std::ranges::contains(list, option.flag(), &Flag::name)) continue;
    const bool repeats = option.type == workflow::Type::layers;
    const auto store = [option, repeats, &values](const std::string& text) {
      workflow::Value value = parse_value(option, text);
      if (repeats && values.has(option.name)) {
        auto& layers = std::get<std::vector<Index>>(value.content);
        layers.insert_range(layers.begin(), values[option.name].as<std::vector<Index>>());
      }
      values.set(option.name, std::move(value));
    };
    using enum Flag::Takes;
    const bool toggles = option.type == workflow::Type::toggle;
    list.push_back({option.flag(), option.heading, kind_of(option), option.help,
                    toggles   ? nothing
                    : repeats ? many_values
                              : one_value,
                    store});
  }
}

void add_file_flags(FlagList& list, DataFlags& data) {
  io::ReadOptions& read = data.read;
  Flags flags(list, "Data");
  flags.text("FILE", "", read.file, "A table (CSV, TSV), npy, npz, IDX, libsvm, PNG or JPEG file");
  flags.text("--labels", "FILE", read.labels_file, "Targets in a file of their own");
  flags.list("--label", "COLUMNS", read.label, "Target columns, by name or position [the last]");
  flags.list("--features", "COLUMNS", read.features, "Input columns [all the others]");
  flags.list("--ignore", "COLUMNS", read.ignore, "Columns to leave out");
  flags.toggle("--classes", read.classes, "Treat a numeric label as classes, coded one-hot");
  flags.toggle("--drop-missing", read.drop_missing, "Drop the rows that have missing cells");
  flags.count("--limit", read.limit, "Read only the first N rows");
  flags.parsed("--resize", "N", read.resize, "Average an image or a signal down to a side of N",
               [](const std::string& text) {
                 if (parse_count(text) < 2) refuse("it must be at least 2");
                 return parse_count(text);
               });
  flags.choice("--scale", data.scale,
               "Of the data [standard for tables, centered for IDX, none for npy]");
  flags.choice("--header", read.format.header, "Whether the first row names the columns [detected]",
               {{"yes", true}, {"no", false}});
  flags.choice("--separator", read.format.separator, "Between cells [detected]",
               {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}});
  flags.choice("--decimal", read.format.decimal, "The decimal mark [detected]",
               {{"point", '.'}, {"comma", ','}});
  flags.toggle("--exact-text", read.exact_text, "Texts that differ only in case are different");
}

void add_sphere_flags(FlagList& list, SphereFlags& sphere) {
  Flags flags(list, "Synthetic data");
  flags.count("--sphere", sphere.dimension, "Points on the unit sphere in R^N; 2 is the circle");
  flags.parsed(
      "--samples", "N", sphere.samples, "How many; inf where no points are needed [1001]",
      [](const std::string& text) { return text == "inf" ? kInfinitelyMany : parse_count(text); });
  flags.toggle("--grid", sphere.grid, "Space them evenly on the circle, not at random");
  flags.parsed("--arcs", "ARCS", sphere.arcs, "Only these angles, such as -pi..-1,1..pi",
               parse_arcs);
  flags.text("--density", "FORMULA", sphere.density, "Draw the points in proportion to this");
  flags.count("--rotate", sphere.rotate, "Turn the points into R^N at random");
}

void add_target_flags(FlagList& list, DataFlags& data) {
  Flags flags(list, "Synthetic data");
  flags.text("--target", "FORMULA", data.sphere.target, "In theta, x1 to xD and zonal(degree)");
  flags.count("--polynomial", data.sphere.polynomial, "A random polynomial of this degree instead");
  flags.real("--label-noise", data.label_noise,
             "The std of noise on the target, or the share of classes redrawn");
}

void add_test_flags(FlagList& list, DataFlags& data) {
  Flags flags(list, "Test points");
  flags.text("--test", "FILE", data.test_file, "A file like the training file");
  flags.text("--test-labels", "FILE", data.test_labels_file, "Its targets, as in --labels");
  flags.real("--holdout", data.holdout, "A random share of the rows instead; 0 trains on all");
  flags.count("--test-samples", data.sphere.test_samples, "Points all over the --sphere instead");
}

void add_general_flags(FlagList& list, Options& options) {
  Flags flags(list, "General");
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.text("--report", "FILE", options.report,
             "Write the answer and its charts as one HTML page");
  flags.text("--plot", "FILE", options.plot, "Write the main chart as .svg, .pdf or .png");
  flags.parsed(
      "--csv", "FILE", options.csv, "Write the numbers there, or print them in place of the answer",
      [](const std::string& text) { return text.empty() ? std::string(kStandardOutput) : text; });
  list.back().takes = Flag::Takes::optional_value;
  flags.parsed("--threads", "N", options.threads,
               "How many to use [the cores that it may use, or OMP_NUM_THREADS]",
               [](const std::string& text) {
                 return static_cast<int>(
                     std::min<Index>(parse_count(text), std::numeric_limits<int>::max()));
               });
  flags.parsed("--memory", "SIZE", options.memory,
               "For the whole process, such as 8G [80% of what it may use]", parse_size);
  flags.text("--simd", "NAME", options.instruction_set,
             "The instruction set, such as avx2 [the fastest]");
}

bool is_general_flag(const std::string& name) {
  FlagList list;
  Options unused;
  add_general_flags(list, unused);
  return std::ranges::find(list, name, &Flag::name) != list.end();
}

}  // namespace tangentia::cli
