#include "options.hpp"

#include <CLI/CLI.hpp>

#include "flag_values.hpp"
#include "io/errors.hpp"
#include "io/text.hpp"
#include "names.hpp"

namespace tangentia::cli {
namespace {

template <class T>
struct Plain {
  using Type = T;
};
template <class T>
struct Plain<std::optional<T>> {
  using Type = T;
};

// Adds flags to one heading of a command's help.
class Flags {
 public:
  Flags(CLI::App& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  template <class T, class Parse>
  void parsed(const std::string& name, const std::string& kind, T& target, const std::string& help,
              Parse parse) {
    add(name, kind, help, [&target, parse](const std::string& text) { target = parse(text); });
  }
  template <class T>
  void real(const std::string& name, T& target, const std::string& help) {
    parsed(name, "X", target, help, parse_real);
  }
  template <class T>
  void count(const std::string& name, T& target, const std::string& help) {
    parsed(name, "N", target, help, parse_count);
  }
  void text(const std::string& name, const std::string& kind, std::string& target,
            const std::string& help) {
    add(name, kind, help, [&target](const std::string& text) { target = text; });
  }
  void list(const std::string& name, const std::string& kind, std::vector<std::string>& target,
            const std::string& help) {
    command_.add_option(name, target, help)
        ->type_name(kind)
        ->allow_extra_args(false)
        ->group(heading_);
  }
  void toggle(const std::string& name, bool& target, const std::string& help) {
    command_.add_flag(name, target, help)->group(heading_);
  }
  template <class T, class Value = typename Plain<T>::Type>
  void choice(const std::string& name, T& target, const std::string& help) {
    choice(name, target, help, names(Value{}));
  }
  template <class T, class Value = typename Plain<T>::Type>
  void choice(const std::string& name, T& target, const std::string& help,
              const std::type_identity_t<Names<Value>>& choices) {
    std::string words;
    for (const auto& [word, value] : choices)
      words += (words.empty() ? "" : "|") + std::string(word);
    parsed(name, words, target, help, [choices, words](const std::string& text) {
      for (const auto& [word, value] : choices) {
        if (word == text) return value;
      }
      io::refuse("{} is not one of {}", io::quote(text), words);
    });
  }

 private:
  void add(const std::string& name, const std::string& kind, const std::string& help,
           const std::function<void(const std::string&)>& store) {
    const auto checked = [name, store](const std::string& text) {
      try {
        store(text);
      } catch (const std::invalid_argument& error) {
        io::refuse("{}: {}", name, error.what());
      }
    };
    command_.add_option_function<std::string>(name, checked, help)
        ->type_name(kind)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(heading_);
  }

  CLI::App& command_;
  std::string heading_;
};

void add_file_flags(CLI::App& command, DataFlags& data) {
  io::ReadOptions& read = data.read;
  command
      .add_option("FILE", read.file, "A table (CSV, TSV), npy, IDX or libsvm file; may be gzipped")
      ->type_name("");
  Flags flags(command, "Data");
  flags.text("--labels", "FILE", read.labels_file, "Targets in a file of their own");
  flags.list("--label", "COLUMNS", read.label, "Target columns, by name or position [the last]");
  flags.list("--features", "COLUMNS", read.features, "Input columns [all the others]");
  flags.list("--ignore", "COLUMNS", read.ignore, "Columns to leave out");
  flags.toggle("--classes", read.classes, "Treat a numeric label as classes, coded one-hot");
  flags.toggle("--drop-missing", read.drop_missing, "Drop the rows that have missing cells");
  flags.count("--limit", read.limit, "Read only the first N rows");
  flags.choice("--scale", data.scale, "[standard for tables, centered for IDX, none for npy]");
  flags.choice("--header", read.format.header, "Whether the first row names the columns [detected]",
               {{"yes", true}, {"no", false}});
  flags.choice("--separator", read.format.separator, "[detected]",
               {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}});
  flags.choice("--decimal", read.format.decimal, "[detected]", {{"point", '.'}, {"comma", ','}});
  flags.toggle("--exact-text", read.exact_text, "Texts that differ only in case are different");
}

void add_network_flags(CLI::App& command, NetworkFlags& network) {
  Flags flags(command, "Network");
  flags.choice("--net", network.preset, "The family of ReLU networks [ntk]");
  flags.count("--depth", network.depth, "Hidden layers [ntk: 2, standard: 5]");
  flags.count("--width", network.width, "[ntk: 1024, two-layer: 4000, standard: 256]");
  flags.real("--weight-std", network.weight_std, "[ntk: 1.414, two-layer: 1]");
  flags.real("--bias-std", network.bias_std, "[ntk: 0.1]");
  flags.choice("--bias", network.bias, "The bias of a two-layer network [zero]");
  flags.toggle("--residual", network.residual, "Skip connections from the second hidden layer on");
  flags.list("--freeze", "LAYERS", network.freeze, "Untrained layers: 1,2 or 1..3 or readout");
  flags.real("--output-scale", network.output_scale, "Multiplies the output [1]");
}

void add_kernel_flags(CLI::App& command, KernelOptions& kernel) {
  Flags flags(command, "Kernel");
  flags.choice("--kernel", kernel.kind, "[ntk]");
  flags.toggle("--normalize", kernel.normalize, "Divide by sqrt(K(x,x) K(x',x'))");
  flags.real("--ridge", kernel.ridge, "Added to the Gram matrix's diagonal [0]");
}

void add_learning_flags(CLI::App& command, LearningFlags& learning, const std::string& steps,
                        const std::string& precision) {
  Flags flags(command, "Gradient descent");
  flags.real("--learning-rate", learning.learning_rate, "[half the stable limit]");
  flags.count("--steps", learning.steps, "The budget [" + steps + "]");
  flags.real("--tolerance", learning.tolerance, "The residual |y - f| / |y| to reach [0.05]");
  flags.parsed("--at", "STEPS", learning.at, "The steps of the curve [log-spaced]", parse_counts);
  flags.choice("--loss", learning.loss, "[half-mse]");
  flags.choice("--precision", learning.precision, "[" + precision + "]");
}

void add_general_flags(CLI::App& command, Options& options) {
  Flags flags(command, "General");
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.parsed("--threads", "N", options.threads, "[all cores]", [](const std::string& text) {
    return static_cast<int>(std::min<Index>(parse_count(text), std::numeric_limits<int>::max()));
  });
  flags.parsed("--memory", "SIZE", options.memory, "Of the Gram matrix to store [half of all]",
               parse_size);
  flags.text("--simd", "NAME", options.instruction_set,
             "The instruction set, such as avx2 [the fastest]");
}

CLI::App& add_command(CLI::App& app, Options& options, Command which, const std::string& name,
                      const std::string& summary, const std::string& examples) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer("Examples:\n" + examples);
  command.callback([&options, which] { options.command = which; });
  return command;
}

void add_forecast(CLI::App& app, Options& options) {
  CLI::App& command = add_command(
      app, options, Command::forecast, "forecast", "How will gradient descent go?",
      "  tangentia forecast wine.csv --label quality\n"
      "  tangentia forecast images.gz --labels labels.gz --limit 8000 --depth 3\n"
      "  tangentia forecast x.npy --labels y.npy --net two-layer --learning-rate 0.1 --json");
  add_file_flags(command, options.data);
  add_network_flags(command, options.network);
  add_learning_flags(command, options.learning, "1e6", "float32 where the accuracy allows");
  Flags flags(command, "Forecast");
  flags.real("--accuracy", options.accuracy, "The error allowed on a residual [1e-3]");
  flags.count("--max-products", options.max_products, "Passes over the Gram matrix at most [2000]");
  add_kernel_flags(command, options.kernel);
  add_general_flags(command, options);
}

void add_kernel(CLI::App& app, Options& options) {
  CLI::App& command =
      add_command(app, options, Command::kernel, "kernel", "Compute the Gram matrix",
                  "  tangentia kernel x.npy --depth 3 --out gram.npy\n"
                  "  tangentia kernel x.npy --test other.npy --kernel nngp --out cross.npy");
  add_file_flags(command, options.data);
  add_network_flags(command, options.network);
  add_kernel_flags(command, options.kernel);
  Flags flags(command, "Kernel");
  flags.text("--test", "FILE", options.data.test_file,
             "Compute K(test, FILE), one row a test point");
  flags.text("--out", "FILE", options.out, "Where to write the matrix, as npy");
  add_general_flags(command, options);
}

void add_spectrum(CLI::App& app, Options& options) {
  CLI::App& command =
      add_command(app, options, Command::spectrum, "spectrum", "Which eigenvalues has the kernel?",
                  "  tangentia spectrum wine.csv --top 20 --out vectors.npy");
  add_file_flags(command, options.data);
  add_network_flags(command, options.network);
  add_kernel_flags(command, options.kernel);
  Flags flags(command, "Spectrum");
  flags.count("--top", options.top, "Leading eigenvalues wanted [10]");
  flags.count("--dense-limit", options.dense_limit, "Find the smallest one up to N points [5000]");
  flags.text("--out", "FILE", options.out, "Write the eigenvectors as the columns of an npy file");
  add_general_flags(command, options);
}

}  // namespace

std::optional<Options> parse_options(int count, char** arguments) {
  Options options;
  CLI::App app("Forecasts how gradient descent will train a neural network.", "tangentia");
  app.set_version_flag("--version", "tangentia " + std::string(version()));
  app.footer(
      "Examples:\n"
      "  tangentia forecast wine.csv --label quality\n"
      "  tangentia forecast --help");
  app.require_subcommand(0, 1);
  add_forecast(app, options);
  add_kernel(app, options);
  add_spectrum(app, options);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    io::refuse("{}\nRun with --help for the flags.", error.what());
  }
  if (app.get_subcommands().empty()) io::refuse("a command is needed.\n\n{}", app.help());
  return options;
}

}  // namespace tangentia::cli
