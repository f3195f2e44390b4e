#include <algorithm>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "figures/lab.hpp"
#include "tangentia/model.hpp"

namespace tangentia {
namespace {

constexpr Index kBatch = 100;
// A reading is the accuracy on the training, the noisy held-out, and the clean test images.
constexpr std::size_t kSets = 3;

// Calls visit(values) for each array of the weights.
template <class Visit>
void visit_arrays(Weights& weights, const Visit& visit) {
  for (LayerWeights& layer : weights) {
    visit(layer.weights.values());
    visit(std::span(layer.bias));
  }
}

// Trains in rounds, and keeps the weights and the readings after each.
Vector train_rounds(const Lab& lab, Network network, const Samples (&sets)[kSets], Index rounds,
                    Index steps) {
  const TrainOptions settings{.learning_rate = 0.005,
                              .steps = steps,
                              .tolerance = 0,
                              .at = {0},
                              .loss = Loss::cross_entropy,
                              .batch_size = kBatch};
  network.weights = initial_weights(network, sets[0].x.cols(), sets[0].y.cols());
  // The images may be the user's own, so they are part of the key.
  const std::string key = text("rounds-", std::hash<double>{}(norm(sets[0].x) + norm(sets[2].x)));
  Vector readings = lab.recall(key);
  if (!readings.empty()) {
    visit_arrays(network.weights, [&](std::span<double> values) {
      require(readings.size() >= values.size(), "the saved state of ", lab.figure.id,
              " is damaged");
      std::copy_n(readings.begin(), values.size(), values.begin());
      readings.erase(readings.begin(), readings.begin() + std::ssize(values));
    });
  }
  const Index finished = std::ssize(readings) / Index{kSets};
  lab.estimate(network, sets[0], settings, static_cast<double>((rounds - finished) * steps));
  for (Index round = finished; round < rounds; ++round) {
    network.seed = lab.options.seed + round;
    network.weights = lab.train(network, sets[0], settings).weights;
    require(!network.weights.empty(), "training on these images diverged");
    for (const Samples& set : sets)
      readings.push_back(accuracy(evaluate(network, network.weights, set.x, lab.execution), set.y));
    Vector state;
    visit_arrays(network.weights, [&](std::span<double> values) {
      state.insert(state.end(), values.begin(), values.end());
    });
    state.insert(state.end(), readings.begin(), readings.end());
    lab.remember(key, state);
  }
  return readings;
}

}  // namespace

void noisy_labels(Lab& lab) {
  require(static_cast<bool>(lab.options.images), "basri-1a needs images");
  Samples all = lab.options.images(false);
  Samples test = lab.options.images(true);
  require(all.x.rows() >= 24 && all.y.cols() > 1,
          "basri-1a needs at least 24 images, with classes");
  const double brightest = largest_size(all.x.values());
  for (Matrix* images : {&all.x, &test.x}) scale(images->values(), 1 / brightest);
  redraw_classes(all.y.view(), 0.5, lab.options.seed);
  const Index held = std::min(lab.sized<Index>(100, 5000, 5000), all.x.rows() / 12);
  const Index count = std::min(lab.sized<Index>(200, 6000, 55'000), all.x.rows() - held);
  const auto part = [](const Samples& set, Index first, Index rows) {
    return Samples{Matrix(set.x.view().slice(first, rows)),
                   Matrix(set.y.view().slice(first, rows))};
  };
  const Samples sets[] = {part(all, 0, count), part(all, all.x.rows() - held, held),
                          part(test, 0, test.x.rows())};
  const Index steps = lab.sized<Index>(20, 4800, 11'000);
  const Index rounds = lab.sized<Index>(3, 45, 200);
  if (!lab.is_full()) lab.reduced(text(count, " training images for 55,000"));

  const Network network =
      lab.prepared(standard_network({.depth = 3, .weight_std = 0.01, .bias_std = 1 / std::sqrt(3)}),
                   Start::random);
  const Vector readings = train_rounds(lab, network, sets, rounds, steps);
  Chart chart{"Accuracy with half of the labels redrawn",
              {"epoch"},
              {"accuracy", false, 0, 1},
              {{"training, noisy", Mark::line, kTrainedColour},
               {"held out, noisy", Mark::dashes, 2},
               {"test, clean", Mark::line, 0}}};
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const Index done = (static_cast<Index>(i / kSets) + 1) * steps * kBatch;
    chart.series[i % kSets].add(static_cast<double>(done) / static_cast<double>(count),
                                readings[i]);
  }
  const auto peak_of = [](const Series& series) {
    return std::ranges::max_element(series.y) - series.y.begin();
  };
  const Series& clean = chart.series[2];
  const double best = clean.y[peak_of(clean)];
  const double chosen = clean.y[peak_of(chart.series[1])];
  chart.markers.push_back({"best stop", clean.x[peak_of(clean)]});
  lab.found("clean test accuracy rises, then falls", "94.8%, then 50% (MNIST)",
            text(100 * best, "%, then ", 100 * clean.y.back(), "%"),
            best > clean.y.front() + 0.05 && best > clean.y.back() + 0.05);
  lab.found("final training accuracy", "100%", text(100 * chart.series[0].y.back(), "%"),
            chart.series[0].y.back() > 0.95);
  lab.found("test accuracy at the noisy held-out peak", "its best", text(100 * chosen, "%"),
            chosen > best - 0.02);
  lab.figure.charts.push_back(chart);
}

}  // namespace tangentia
