#include "workflow/settings.hpp"

#include "core/ranks.hpp"
#include "model/sized_layers.hpp"

namespace tangentia::workflow {
namespace {

OptionTable descent_table(const std::string& steps, const std::string& precision) {
  return under(
      "Gradient descent",
      {{"learning_rate", Type::real,
        "The step size [half the stable limit; less for deep plain layers]"},
       {"steps", Type::count, "The budget [" + steps + "]"},
       {"tolerance", Type::real, "The residual |y - f| / |y| to reach; 0 never stops [0.05]"},
       choice<Loss>("loss", "What is minimised [half-mse; pytorch and siren: mse]"),
       choice<Precision>("precision", "[" + precision + "]"),
       {"momentum", Type::real, "Heavy-ball, as in torch.optim.SGD [0]"},
       choice<Optimizer>("optimizer", "The update rule [gd; Adam's learning rate is 0.001]"),
       {"batch_size", Type::count, "Each epoch is shuffled [all points]"},
       {"weight_decay", Type::real, "As in torch.optim.SGD, or for Adam as in AdamW [0]"},
       choice<Schedule>("schedule", "How the rate falls to 0 at the end of --steps [constant]"),
       {"warmup", Type::count, "Steps over which the rate first rises [0]"},
       {"target_loss", Type::real, "The loss to reach; the tolerance is then 0 by default"}});
}

template <class Options>
void take_descent(const Given& given, Options& options) {
  given.take("learning_rate", options.learning_rate);
  given.take("steps", options.steps);
  given.take("target_loss", options.target_loss);
  if (options.target_loss > 0) options.tolerance = 0;
  given.take("tolerance", options.tolerance);
  given.take("loss", options.loss);
  given.take("precision", options.precision);
  given.take("momentum", options.momentum);
  given.take("optimizer", options.optimizer);
  given.take("batch_size", options.batch_size);
  given.take("weight_decay", options.weight_decay);
  given.take("schedule", options.schedule);
  given.take("warmup", options.warmup);
  if (options.schedule != Schedule::constant && !given.has("steps"))
    refuse("--schedule spans the whole run, so it needs --steps");
}

}  // namespace

const OptionTable& network_table() {
  static const OptionTable table = under(
      "Network",
      {choice<Preset>("net", "The family [ntk]"),
       {"depth", Type::count, "Hidden layers [2; standard: 5, siren: 3]"},
       {"width", Type::count,
        "Units in a layer [ntk: 1024, two-layer: 4000, conv: 64 channels, others: 256]"},
       choice<Activation>("activation", "Of the hidden layers [relu]"),
       {"leak", Type::real, "The negative slope of leaky-relu [0.01]"},
       {"omega", Type::real, "Of siren [30]"},
       {"fourier_scale", Type::real, "Encode x as cos and sin of 2 pi B x, with B of this std"},
       {"fourier_features", Type::count, "The rows of B [256]"},
       {"positional", Type::count, "Encode x by this many octaves along each axis"},
       {"weight_std", Type::real, "The scale of the initial weights [ntk: 1.414, two-layer: 1]"},
       {"bias_std", Type::real, "The scale of the initial biases [ntk: 0.1]"},
       {"widths", Type::counts, "One for each hidden layer, which sets the depth"},
       {"weight_stds", Type::reals, "One for each hidden layer, and one for the readout"},
       {"bias_stds", Type::reals, "One for each hidden layer, and one for the readout"},
       {"omegas", Type::reals, "One for each hidden layer"},
       choice<TwoLayerBias>("bias", "The bias of a two-layer network [zero]"),
       {"filter", Type::count, "Of conv: the side of its filters [3]"},
       choice<Pooling>("pooling", "Of conv: what its readout takes [flatten]"),
       {"shape", Type::counts,
        "Of conv: height, width and any channels, or a length [the data's own]"},
       {"residual", Type::toggle, "Skip connections from the second hidden layer on"},
       {"freeze", Type::layers, "Untrained layers, counted from 1"},
       {"output_scale", Type::real, "Multiplies the output [1]"},
       choice<Start>("start", "The initial output [zero; pytorch and siren: random]"),
       {"seed", Type::seed, "Of the weights, the points, the batches and the noise [0]"}});
  return table;
}

Net make_net(const Given& given, NetworkSettings (*adapt)(NetworkSettings)) {
  NetworkSettings settings;
  given.take("net", settings.preset);
  given.take("depth", settings.depth);
  given.take("width", settings.width);
  given.take("activation", settings.activation);
  given.take("leak", settings.leak);
  given.take("omega", settings.omega);
  given.take("fourier_scale", settings.fourier_scale);
  given.take("fourier_features", settings.fourier_features);
  given.take("positional", settings.positional);
  given.take("weight_std", settings.weight_std);
  given.take("bias_std", settings.bias_std);
  given.take("widths", settings.widths);
  given.take("weight_stds", settings.weight_stds);
  given.take("bias_stds", settings.bias_stds);
  given.take("omegas", settings.omegas);
  given.take("filter", settings.filter);
  given.take("pooling", settings.pooling);
  given.take("shape", settings.shape);
  given.take("bias", settings.bias);
  given.take("residual", settings.residual);
  given.take("freeze", settings.freeze);
  given.take("output_scale", settings.output_scale);
  given.take("start", settings.start);
  given.take("seed", settings.seed);
  if (adapt != nullptr) settings = adapt(settings);
  auto [network, description] = make_network(settings);
  return {given, std::move(network), std::move(description), settings.default_loss(),
          settings.default_kernel()};
}

std::optional<Net> shaped_net(const Net& net, const Problem& problem) {
  return problem.x.rows() > 0 ? shaped_net(net, problem.shape, problem.x.cols()) : std::nullopt;
}

std::optional<Net> shaped_net(const Net& net, std::vector<Index> shape, Index values) {
  if (!is_convolutional(net.settings)) return std::nullopt;
  if (const std::vector<Index> own = net.settings.counts("shape"); !own.empty()) {
    // An axis of one value leaves the others in their order.
    const auto sides = std::views::filter([](Index size) { return size != 1; });
    if (shape.size() > 1 && !std::ranges::equal(own | sides, shape | sides)) {
      refuse("the network is for the shape {}, but the images are {}; any channels go last",
             joined(own, " x "), joined(shape, " x "));
    }
    return std::nullopt;
  }
  if (shape.empty()) shape = {values};
  // No colour space has more channels.
  constexpr Index kMostColours = 4;
  if (shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && shape[2] > kMostColours) {
    refuse(
        "images of {} seem to have their channels first; move that axis to the end, or if it is "
        "really their height, give the network that same --shape",
        joined(shape, " x "));
  }
  Given settings = net.settings;
  settings.set("shape", shape);
  return make_net(settings);
}

void announce_kernel(const Request& request, std::span<const Network> networks, bool with_gram) {
  constexpr double kLongSeconds = 3;
  const Problem& problem = request.problem;
  if (!is_convolutional(request.net.settings)) return;
  const auto points = static_cast<double>(problem.points());
  const double entries =
      points * (static_cast<double>(problem.test_points()) + (with_gram ? points / 2 : 0));
  const int cores = worker_count(request.execution.threads);
  double seconds = 0;
  for (const Network& network : networks) {
    seconds += entries * entry_seconds(network, problem.x, kernel_options(request)) /
               static_cast<double>(cores * rank_count(request.execution.ranks));
  }
  if (seconds > kLongSeconds)
    request.say(std::format("The convolutional kernel should take about {}.", duration(seconds)));
}

OptionTable kernel_table() {
  return under(
      "Kernel",
      {choice<KernelKind>(
           "kernel",
           "[ntk; pytorch and siren: finite]; precomputed takes the data as the Gram matrix"),
       {"normalize", Type::toggle, "Divide by sqrt(K(x,x) K(x',x'))"},
       {"ridge", Type::real, "Added to the Gram matrix's diagonal [0]"}});
}

KernelOptions kernel_options(const Request& request) {
  const Given& given = request.given;
  KernelOptions options{request.net.kernel};
  given.take("kernel", options.kind);
  given.take("normalize", options.normalize);
  given.take("ridge", options.ridge);
  if (is_convolutional(request.net.settings)) given.take("precision", options.precision);
  if (request.problem.gram != nullptr) {
    given.refuse_any({"kernel", "normalize", "trust", "verify"}, "is not for an operator");
    request.net.refuse_beside("an operator");
    options.kind = KernelKind::precomputed;
  }
  if (request.problem.own_model != nullptr) {
    given.refuse_any({"normalize", "precision", "outputs"}, "is not for a model of your own");
    if (options.kind != KernelKind::finite)
      refuse("a model of your own has only its own kernel, which is --kernel finite");
  }
  if (request.problem.terms > 0)
    given.refuse_any({"loss", "batch_size", "snapshots", "ridge"}, "is not for a loss with terms");
  if (options.kind == KernelKind::precomputed) request.net.refuse_beside("--kernel precomputed");
  if (const Weights& weights = request.net.network.weights; !weights.empty())
    options.outputs = weights.back().weights.rows();
  return options;
}

OptionTable forecast_table(const std::string& steps) {
  return kernel_table() + descent_table(steps, "float32 where a network's accuracy allows") +
         under("Forecast",
               {{"accuracy", Type::real, "The error allowed on a residual [1e-3]"},
                {"max_products", Type::count, "Passes over the Gram matrix at most [2000]"}});
}

ForecastOptions forecast_options(const Request& request) {
  const Given& given = request.given;
  ForecastOptions options{.loss = request.net.loss,
                          .kernel = kernel_options(request),
                          .test_x = request.problem.test_x,
                          .test_y = request.problem.test_y};
  take_descent(given, options);
  given.take("at", options.at);
  given.take("accuracy", options.accuracy);
  given.take("max_products", options.max_products);
  given.take("trust", options.trust);
  given.take("effort", options.effort);
  if (!options.trust || !describes_training(options.kernel) ||
      is_convolutional(request.net.settings))
    given.refuse_any({"effort"}, "is for the real network, which is not followed here");
  given.take("snapshots", options.snapshots);
  if (options.target_loss > 0 && options.tolerance > 0)
    refuse("a forecast is for one goal; give --tolerance or --target-loss");
  if (options.optimizer == Optimizer::adam && given.has("trust") && !options.trust)
    refuse("no kernel describes Adam, so with --trust off there would be no answer");
  if (request.problem.gram != nullptr && options.precision == Precision::float32)
    refuse("an operator brings its own precision, so --precision cannot be float32");
  return options;
}

OptionTable training_table() {
  return descent_table("20000", "float32 where its rounding is harmless") +
         under("Gradient descent",
               {choice<Engine>("engine", "How a step is computed [the fastest that applies]")}) +
         under("", kernel_table());
}

TrainOptions train_options(const Request& request, std::vector<Index> snapshots) {
  const Given& given = request.given;
  if (request.problem.gram != nullptr) refuse("an operator is no network, and only that trains");
  if (is_convolutional(request.net.settings)) reject_convolution("training");
  const KernelOptions kernel = kernel_options(request);
  if (!describes_training(kernel)) {
    refuse(
        "--normalize, --ridge and --kernel nngp or precomputed describe a kernel that no network "
        "trains with; leave them out to train");
  }
  TrainOptions options{.loss = request.net.loss,
                       .test_x = request.problem.test_x,
                       .test_y = request.problem.test_y,
                       .snapshots = std::move(snapshots),
                       .kernel = kernel.kind};
  given.take("at", options.at);
  options.steps = steps_to_cover(options);
  take_descent(given, options);
  given.take("engine", options.engine);
  return options;
}

OptionTable curve_table() {
  return under("Gradient descent", {{"at", Type::counts, "The steps of the curve [log-spaced]"}});
}

OptionTable trust_table() {
  return under(
      "Forecast",
      {{"trust", Type::on_off,
        "Also follow the real network; off gives the kernel's answer alone [on]"},
       {"effort", Type::unbounded, "For the real network, in seconds of two cores, or inf [10]"}});
}

}  // namespace tangentia::workflow
