#include "dynamics/noise_energy.hpp"

#include <array>
#include <ranges>

#include "core/numbers.hpp"
#include "dynamics/schedule.hpp"

// Each band of eigenvalues gets noise in proportion to the whole squared residual. The batches of
// an epoch cover each point once, so the noise that comes from the mean residual sums to zero over
// it. That is independent noise, conditioned on its sum.

namespace tangentia {
namespace {

// Of the residual and the velocity along one direction.
using Pair = std::array<double, 2>;
struct Covariance {
  double residual = 0;
  double mixed = 0;
  double velocity = 0;

  void add(double factor, const Covariance& other) {
    residual += factor * other.residual;
    mixed += factor * other.mixed;
    velocity += factor * other.velocity;
  }
};

Covariance outer(const Pair& pair) { return {square(pair[0]), pair[0] * pair[1], square(pair[1])}; }

// The noise in one direction, or what some steps add to it.
struct Scatter {
  Covariance from_mean;   // If the batches were independent.
  Covariance from_noise;  // For each unit of the noise's own energy.
  Pair with_sum{};        // Its covariance with the sum of this epoch's noise.

  void close_epoch(double points) {
    from_mean.add(-1 / points, outer(with_sum));
    with_sum = {};
  }
};

struct Stretch {
  std::array<Pair, 2> map{{{1, 0}, {0, 1}}};
  Scatter added;

  [[nodiscard]] Pair carry(const Pair& pair) const {
    return {map[0][0] * pair[0] + map[0][1] * pair[1], map[1][0] * pair[0] + map[1][1] * pair[1]};
  }
  [[nodiscard]] Covariance carry(const Covariance& before) const {
    const Pair left = carry(Pair{before.residual, before.mixed});
    const Pair right = carry(Pair{before.mixed, before.velocity});
    const Pair top = carry(Pair{left[0], right[0]});
    return {top[0], top[1], carry(Pair{left[1], right[1]})[1]};
  }
  // `size` is the norm of the mean residual.
  [[nodiscard]] Scatter carry(const Scatter& before, double size) const {
    Scatter after{carry(before.from_mean), carry(before.from_noise), carry(before.with_sum)};
    after.from_mean.add(square(size), added.from_mean);
    after.from_noise.add(1, added.from_noise);
    for (const int i : {0, 1}) after.with_sum[i] += size * added.with_sum[i];
    return after;
  }
  [[nodiscard]] Stretch after(const Stretch& first) const {
    const Pair left = carry(Pair{first.map[0][0], first.map[1][0]});
    const Pair right = carry(Pair{first.map[0][1], first.map[1][1]});
    return {{{{left[0], right[0]}, {left[1], right[1]}}}, carry(first.added, 1)};
  }
};

// Repeats of one stretch, by its powers of two.
class Repeats {
 public:
  explicit Repeats(const Stretch& once) : powers_{once} {}

  void visit(Index count, const auto& take) {
    for (std::size_t i = 0; count > 0; ++i, count /= 2) {
      if (i == powers_.size()) powers_.push_back(powers_.back().after(powers_.back()));
      if (count % 2 == 1) take(powers_[i]);
    }
  }

 private:
  std::vector<Stretch> powers_;
};

// The steps of one band at one rate.
class BandSteps {
 public:
  BandSteps(double eigenvalue, double rate, const Batches& batches, const ForecastOptions& options)
      : points_(static_cast<double>(batches.points())),
        count_(batches.count()),
        usual_(step(eigenvalue * batches.weight(batches.size()), batches.size(), rate, options)),
        last_(step(eigenvalue * batches.weight(batches.last_size()), batches.last_size(), rate,
                   options)),
        epochs_(epoch()) {}

  void advance(Index from, Index to, double size, Scatter& scatter) {
    const auto take = [&](const Stretch& stretch) { scatter = stretch.carry(scatter, size); };
    while (from < to) {
      const Index left = count_ - 1 - from % count_;
      if (from % count_ == 0 && to - from >= count_) {
        epochs_.visit((to - from) / count_, take);
        from += (to - from) / count_ * count_;
      } else if (left > 0) {
        usual_.visit(std::min(left, to - from), take);
        from += left;
      } else {
        take(last_);
        scatter.close_epoch(points_);
        ++from;
      }
    }
  }

 private:
  [[nodiscard]] Stretch step(double weighted, Index size, double rate,
                             const ForecastOptions& options) const {
    const double gain = weighted / points_;
    const double pull = gain + options.weight_decay;
    Stretch one{{{{1 - rate * pull, -rate * options.momentum}, {pull, options.momentum}}},
                {.with_sum = {-rate * gain, gain}}};
    one.added.from_mean.add(1 / static_cast<double>(size), outer(one.added.with_sum));
    one.added.from_noise.add(1 / static_cast<double>(size) - 1 / points_,
                             outer(one.added.with_sum));
    return one;
  }

  Stretch epoch() {
    Stretch whole;
    usual_.visit(count_ - 1, [&](const Stretch& part) { whole = part.after(whole); });
    whole = last_.after(whole);
    whole.added.close_epoch(points_);
    return whole;
  }

  double points_;
  Index count_;
  Repeats usual_;
  Stretch last_;
  Repeats epochs_;
};

class Noise {
 public:
  Noise(const NoiseSpectrum& spectrum, const Batches& batches, const ForecastOptions& options)
      : bands_(spectrum.bands),
        batches_(batches),
        options_(options),
        scatters_(bands_.nodes.size()) {}

  [[nodiscard]] double energy() const {
    double sum = 0;
    for (std::size_t i = 0; i < scatters_.size(); ++i) sum += bands_.weights[i] * variance(i);
    return std::max(sum, 0.0);
  }

  // `way` is where between `from` and `to` the mean energies were taken. A direction gets no noise
  // from its own part of the residual, which matters for the top one alone.
  void advance(Index from, Index to, double way, double mean_energy, double top_energy) {
    set_share(
        RateSchedule(options_).mean_share(static_cast<double>(from), static_cast<double>(to)));
    const double before = energy();
    const double top_feed =
        before > 0 ? 1 - variance(0) * std::min(bands_.weights[0], 1.0) / before : 1;
    const double top_part = top_energy / std::max(bands_.weights[0], 1.0);
    double feedback = 0;
    for (std::size_t i = 0; i < scatters_.size(); ++i) {
      const double size = std::sqrt(std::max(mean_energy - (i == 0 ? top_part : 0), 0.0));
      steps_[i].advance(from, to, size, scatters_[i]);
      feedback += bands_.weights[i] * scatters_[i].from_noise.residual * (i == 0 ? top_feed : 1);
    }
    const double fed = std::lerp(before, energy(), way) / std::max(1 - way * feedback, 0.1);
    for (std::size_t i = 0; i < scatters_.size(); ++i)
      scatters_[i].from_mean.add(fed * (i == 0 ? top_feed : 1),
                                 std::exchange(scatters_[i].from_noise, {}));
  }

 private:
  [[nodiscard]] double variance(std::size_t band) const {
    return scatters_[band].from_mean.residual -
           square(scatters_[band].with_sum[0]) / static_cast<double>(batches_.points());
  }

  void set_share(double share) {
    if (std::exchange(share_, share) == share) return;
    steps_.clear();
    for (const double node : bands_.nodes)
      steps_.emplace_back(node, share * options_.learning_rate.value_or(0), batches_, options_);
  }

  const QuadratureRule& bands_;
  const Batches& batches_;
  const ForecastOptions& options_;
  std::vector<Scatter> scatters_;
  double share_ = -1;
  std::vector<BandSteps> steps_;
};

}  // namespace

Vector noise_energy(const NoiseSpectrum& spectrum, const Batches& batches, const MeanPath& mean,
                    const ForecastOptions& options, Index most_pieces) {
  Noise noise(spectrum, batches, options);
  Vector energies{0};
  for (std::size_t i = 1; i < mean.points.size(); ++i) {
    const Index first = mean.points[i - 1].step;
    const Index length = mean.points[i].step - first;
    const Index pieces = std::min(most_pieces, length);
    for (Index piece = 0; piece < pieces; ++piece) {
      const Index from = length * piece / pieces;
      const Index to = length * (piece + 1) / pieces;
      const double way = static_cast<double>(to - from - 1) / static_cast<double>(2 * (to - from));
      const double along = static_cast<double>(from + to - 1) / static_cast<double>(2 * length);
      const auto between = [along](double early, double late) {
        return std::pow(early, 1 - along) * std::pow(late, along);
      };
      noise.advance(first + from, first + to, way,
                    square(between(mean.points[i - 1].residual, mean.points[i].residual)),
                    between(mean.top_energy[i - 1], mean.top_energy[i]));
    }
    energies.push_back(noise.energy());
  }
  return energies;
}

}  // namespace tangentia
