#include "real/leaps.hpp"

#include <algorithm>
#include <cmath>

#include "core/numbers.hpp"

// The constants were chosen on 72 runs on data that the study in benchmarks/ does not use.

namespace tangentia {
namespace {

// An exact answer is worth this many seconds of training.
constexpr double kCheapSeconds = 0.03;
// A shorter leap would give up an exact answer for little.
constexpr double kLeastLeap = 1.3;
// Under a power law, the velocity turns and slows at about these rates, over the steps so far.
constexpr double kUsualTurning = 1.5;
constexpr double kUsualSlowing = 0.9;

// A single exponential needs all of that correction, and a power law half.
constexpr double kHeadStartShare = 0.7;

// Squared swings, over the squared residual: one that marks the edge, and one that is only noise.
constexpr double kEdgeSwing = 1e-3;
constexpr double kFaintSwing = 1e-4;
// A spell at the edge lasts until the steps have grown by this factor without a swing.
constexpr double kSpellFactor = 1.3;
// The kernel changes fastest as a spell begins, so leaps grow anew from this share of that step.
constexpr double kSpellShare = 0.7;
// At the edge, the velocity remembers this many times as long, which calms the swing.
constexpr double kEdgeLag = 2;
// The rate falls as the swing's square rises, to this power.
constexpr double kDamping = 0.03;
// Real swings dip to this share of their mean square if they come in bursts, which shows as a
// logarithm that still wavers by about so much under the damping.
constexpr double kBurstTrough = 0.25;
constexpr double kBurstWavering = 0.07;

double reach_of(double momentum) { return (1 + momentum) / (1 - momentum); }

void blend(double& mean, double value, double memory) { mean += (value - mean) / memory; }

}  // namespace

Daring Daring::within(double gradients, double step_seconds) {
  const Daring careful;
  const double plain = std::max(careful.plain_steps, kCheapSeconds / step_seconds);
  return {.plain_steps = std::min(plain, gradients / 10),
          .inertia = careful.inertia * std::clamp(1500 / gradients, 1.0, 2.5),
          .edge_steps = std::min(careful.edge_steps, gradients / 6)};
}

double Daring::gradients_for(double steps, double momentum, bool at_edge) const {
  const double smooth = plain_steps + 3 * std::sqrt(steps * reach_of(momentum) / inertia);
  const double swinging = at_edge ? edge_steps * (2 + std::log1p(steps / edge_steps)) : 0;
  return std::min(steps, smooth + swinging);
}

Leaps::Leaps(double rate, double momentum, const Daring& daring)
    : rate_(rate),
      momentum_(momentum),
      daring_(daring),
      own_reach_(reach_of(momentum)),
      reach_(own_reach_),
      clock_velocity_(1 / (1 - momentum)) {}

bool Leaps::is_at_edge() const { return step_ < kSpellFactor * last_swing_; }

// Momentum with the reach R lags by R² / 2 plain steps. Its error is that lag over the time in
// which the path turns.
double Leaps::wanted_reach(const ResidualWatch& watch) const {
  const double slowing = watch.slowing() > 0 ? kUsualSlowing / watch.slowing() : step_;
  const double turning =
      std::clamp(std::min(kUsualTurning * watch.turning_steps(), slowing), step_ / 10, step_);
  double leap = std::min(std::sqrt(2 * daring_.inertia * turning / own_reach_),
                         square(step_ / daring_.plain_steps));
  if (is_at_edge())
    leap = std::min(leap, (step_ - kSpellShare * first_swing_) / daring_.edge_steps);
  return own_reach_ * (leap > (has_leaped_ ? 1 : kLeastLeap) ? leap : 1);
}

// The swing lowers the top eigenvalue, and the eigenvalue's excess feeds the swing. With the lag of
// the leaps that cycle would grow, so the rate leans against it. Returns the factor on the rate.
double Leaps::steady_swing(const ResidualWatch& watch, double memory) {
  const double share = watch.swing() > 0 ? watch.swing() / watch.centre() : 0;
  const double excess = std::log(std::min(share, 1 / kFaintSwing) + kFaintSwing) - usual_log_swing_;
  usual_log_swing_ += excess / (is_leaping() ? memory : 10);
  blend(mean_excess_, excess, 100);
  blend(excess_variance_, square(excess - mean_excess_), 200);
  const double power = kDamping * std::min(reach_ / own_reach_ - 1, 1.0);
  return std::min(std::exp(-power * excess), 1 + power);
}

// With a lag m, a direction that should shrink at the rate λ does so at λ (1 + mλ).
double Leaps::head_start(double slowing) const {
  const double lag = (square(reach_) - square(own_reach_)) / (2 * own_reach_);
  return kHeadStartShare * std::clamp(lag * slowing, -daring_.inertia, daring_.inertia);
}

Stride Leaps::next(const ResidualWatch& watch) {
  // Until then, the start itself may still ring.
  const bool settled = step_ > 40 + 10 / (1 - momentum_);
  if (settled && watch.swing() > kEdgeSwing * watch.whole()) {
    if (!is_at_edge()) first_swing_ = step_;
    last_swing_ = step_;
  }
  blend(mean_swing_, watch.whole() - watch.centre(), 10);
  blend(lag_, is_at_edge() ? kEdgeLag : 1, 20);
  reach_ = std::clamp(wanted_reach(watch), 0.9 * reach_, 1.02 * reach_ + 0.2);
  has_leaped_ |= is_leaping();
  has_leaped_at_edge_ |= is_leaping() && is_at_edge();

  const double memory = own_reach_ + lag_ * (reach_ - own_reach_);
  const double factor = steady_swing(watch, 40 + 2 * memory);
  Stride stride{rate_, momentum_};
  if (is_leaping()) {
    // The weights of the velocity and of the gradient itself that give a swinging direction the
    // rate that it has in training, and a slow one `reach_` times that.
    stride.momentum = static_cast<float>((memory - 1) / (memory + 1));  // As float32 will take it.
    const double carried = 2 * memory * (reach_ - 1) / (square(memory) - 1);
    stride.rate = factor * carried * rate_ / (1 + momentum_);
    stride.direct = 1 / carried - 1 / (1 + stride.momentum);
  }
  clock_velocity_ = stride.momentum * clock_velocity_ + 1;
  span_ =
      has_leaped_ ? stride.rate / rate_ * (1 - momentum_) * (clock_velocity_ + stride.direct) : 1;
  if (!is_at_edge()) span_ *= 1 + head_start(watch.slowing());
  step_ += span_;
  return stride;
}

double Leaps::trough(const ResidualWatch& watch) const {
  if (!is_leaping() || !is_at_edge()) return std::sqrt(watch.whole());
  // With momentum, swings beat against each other and pass near zero.
  const double steady = std::exp(-excess_variance_ / square(kBurstWavering));
  const double share = (1 - momentum_) * std::lerp(kBurstTrough, 1.0, steady);
  return std::sqrt(watch.centre() + share * std::max(mean_swing_, 0.0));
}

double Leaps::uncertainty(const ResidualWatch& watch, double slope) const {
  if (!has_leaped_) return 0;
  // Each has a part in the steps, and a part in the residual, which a flat curve magnifies.
  const double haste = daring_.inertia / Daring{}.inertia;
  if (!has_reached_edge()) return haste * (0.07 + 0.003 / slope);
  const double swing = std::max(mean_swing_, 0.0);
  const double level = 0.02 + 0.1 * swing / (swing + watch.centre() + kEpsilon);
  const double edge_haste = has_leaped_at_edge_ ? Daring{}.edge_steps / daring_.edge_steps : haste;
  return std::pow(edge_haste, 0.35) * (0.18 + level / slope);
}

}  // namespace tangentia
