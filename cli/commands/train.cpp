#include <filesystem>

#include "commands/commands.hpp"
#include "io/arrays.hpp"
#include "output/json.hpp"
#include "tangentia/model.hpp"
#include "workflow/settings.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

void declare_train(FlagList& list, Options& options) {
  add_data_flags(list, options, true);
  add_test_flags(list, options.data);
  add_workflow_flags(list, options, workflow::train_interface());
  Flags(list, "Records")
      .text("--out", "FOLDER", options.out, "A new folder for the data, weights and snapshots");
}

// A folder with files in it could hold an input, or weights of another run that this one would
// only partly replace.
void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse("cannot make the folder {}: {}", folder.string(), error.message());
  if (!fs::is_empty(folder)) refuse("the folder {} is not empty; name a new one", folder.string());
}

void write_layer(const fs::path& folder, std::string_view when, Index layer, MatrixView weights,
                 const Vector& bias) {
  io::write_npy(folder / std::format("{}_weights_{}.npy", when, layer + 1), weights);
  io::write_npy(folder / std::format("{}_bias_{}.npy", when, layer + 1),
                MatrixView(bias.data(), 1, std::ssize(bias)));
}

// Returns what a reader needs besides the files.
Json write_records(const fs::path& folder, const Network& network, const Data& data,
                   const workflow::Record& arrays) {
  io::write_npy(folder / "x.npy", data.x);
  io::write_npy(folder / "y.npy", data.y);
  if (data.test_x.rows() > 0) {
    io::write_npy(folder / "test_x.npy", data.test_x);
    io::write_npy(folder / "test_y.npy", data.test_y);
  }
  const auto& snapshots = arrays["snapshots"].as<workflow::Record>();
  for (const auto& [step, outputs] : std::views::zip(snapshots.names, snapshots.values))
    io::write_npy(folder / std::format("function_{}.npy", step), outputs.as<Matrix>());
  const Weights initial = initial_weights(network, data.x.cols(), data.y.cols());
  for (const auto& [l, layer] : std::views::enumerate(initial))
    write_layer(folder, "initial", l, layer.weights, layer.bias);
  for (const auto& [l, layer] : std::views::enumerate(arrays["weights"].as<workflow::List>())) {
    const auto& both = layer.as<workflow::List>();
    write_layer(folder, "final", l, both[0].as<Matrix>(), both[1].as<Vector>());
  }

  Json layers = Json::array();
  for (const auto& [layer, values] : std::views::zip(network.layers, initial)) {
    const Index fan_in = values.weights.cols();
    layers.push_back({{"weight_multiplier", layer.weights.multiplier.at(fan_in)},
                      {"bias_multiplier", layer.bias.multiplier.at(fan_in)},
                      {"weights_trained", layer.weights.trained},
                      {"bias_trained", layer.bias.trained},
                      {"residual", layer.residual}});
  }
  if (network.encoding.kind != Encoding::Kind::none)
    io::write_npy(folder / "encoded_x.npy", encode(network, data.x));
  return {{"format_version", 1},
          {"start", name_of(network.start)},
          {"activation", name_of(network.activation)},
          {"leak", network.leak},
          {"layers", layers}};
}

Answer answer_train(const Options& options) {
  if (options.out.empty()) options.refuse_any({"--snapshots"}, "needs --out FOLDER");
  const workflow::Net net = workflow::make_net(options.network);
  const Data data = load_data(options, true);
  if (!options.out.empty()) prepare_folder(options.out);
  Answer answer = run_workflow(options, net, data.problem(), workflow::run_train);
  if (options.out.empty()) return answer;
  const Json network = write_records(options.out, net.network, data, answer.arrays);
  io::write_file(fs::path(options.out) / "network.json", network.dump(2) + "\n");
  answer.notes.push_back(std::format("The data and the weights are in {}.", options.out));
  if (answer.arrays["snapshots"].as<workflow::Record>().names.size() <
      options.values.counts("snapshots").size()) {
    answer.notes.emplace_back("Snapshots after the last step were not taken (see --tolerance 0).");
  }
  return answer;
}

}  // namespace

Command train_command() {
  return {"train",
          "What really happens?",
          {"wine.csv --label quality --holdout 0.2 --steps 2000 --monitor all",
           "--sphere 2 --target 'sin(4*theta)' --net two-layer --out run --snapshots 10,100",
           "images.gz --labels labels.gz --loss cross-entropy --optimizer adam --batch-size 100"},
          declare_train,
          answer_train};
}

}  // namespace tangentia::cli
