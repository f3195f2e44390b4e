#include "study/race.hpp"

#include <map>
#include <ranges>

#include "tangentia/tune.hpp"

namespace tangentia {
namespace {

// No run is judged on fewer steps than this, unless the budget is.
constexpr double kLeastSteps = 16;
// A round takes at most the effort that is left over this, or over the rounds that are left.
constexpr double kRoundsAhead = 4;
// Another rate or batch size mostly changes a network's pace, and seldom gains more than this.
constexpr double kSiblingGain = 0.98;

struct Racer {
  RealRun* run;
  const Forecast* forecast;
  Index network;
  double score = HUGE_VAL;  // The least test residual so far.
  double promise = 0;       // What that may come to.

  [[nodiscard]] bool is_over() const { return forecast->real && !run->is_paused(); }
  [[nodiscard]] double spent() const { return forecast->real ? forecast->real->effort : 0; }

  // Where no kernel has carried it further, it gains once more what it gained in the last round.
  void judge() {
    const std::optional<TestPoint> best = ranking_point(*forecast);
    if (!best) return;
    const double before = std::exchange(score, best->residual);
    const bool is_seen =
        forecast->status == ForecastStatus::none || forecast->status == ForecastStatus::unstable;
    promise = is_seen && std::isfinite(before) ? score * score / before : score;
  }
};

double effort_to(std::span<Racer* const> racers, double step) {
  double sum = 0;
  for (const Racer* racer : racers) sum += racer->run->effort_to(step);
  return sum;
}

class Race {
 public:
  Race(std::span<const Entrant> entrants, double steps, double effort, const Execution& execution)
      : steps_(steps), effort_(effort), memory_(memory_budget(execution)) {
    for (const Entrant& entrant : entrants)
      racers_.push_back({entrant.run.get(), entrant.forecast, entrant.network});
  }

  // Returns whether another heat could get further. Those that wait in one heat run in the next.
  bool heat() {
    std::vector<Racer*> field;
    double bytes = 0;
    for (Racer& racer : racers_) {
      if (racer.is_over()) continue;
      bytes += racer.run->bytes();
      if (field.empty() || bytes <= memory_) field.push_back(&racer);
    }
    const auto is_over = [](const Racer* racer) { return racer->is_over(); };
    const auto progress = [&] {
      return std::pair(left(), std::ranges::count_if(racers_, &Racer::is_over));
    };
    const auto before = progress();
    const int rounds =
        1 + std::max(static_cast<int>(std::log2(std::max(steps_, 1.0) / kLeastSteps)), 0);
    for (int ahead = rounds; ahead > 0 && left() > 0; --ahead) {
      const double pause = ahead > 1 ? std::ceil(std::ldexp(steps_, 1 - ahead)) : HUGE_VAL;
      std::erase_if(field, is_over);
      rank(field);
      if (ahead < rounds && effort_to(field, steps_) > left())
        thin(field, std::min(pause, steps_), left() / std::min<double>(ahead, kRoundsAhead));
      run_round(field, pause);
    }
    return left() > 0 && progress() != before;
  }

 private:
  [[nodiscard]] double left() const {
    double rest = effort_;
    for (const Racer& racer : racers_) rest -= racer.spent();
    return rest;
  }

  // A run that trails another of its network is likely to end where that one is.
  void rank(std::vector<Racer*>& field) const {
    std::map<Index, double> leading;
    for (const Racer& racer : racers_) {
      double& least = leading.emplace(racer.network, racer.score).first->second;
      least = std::min(least, racer.score);
    }
    std::ranges::stable_sort(field, {}, [&](const Racer* racer) {
      const double lead = leading.at(racer->network);
      return std::pair(std::max(racer->promise, racer->score > lead ? kSiblingGain * lead : 0),
                       racer->promise);
    });
  }

  static void thin(std::vector<Racer*>& field, double step, double effort) {
    while (field.size() > 1 && effort_to(field, step) > effort) field.pop_back();
  }

  void run_round(std::span<Racer* const> field, double pause) const {
    for (const auto [i, racer] : std::views::enumerate(field)) {
      const std::optional<RealForecast>& real = racer->forecast->real;
      if (left() <= 0 || (real && static_cast<double>(real->followed_steps) >= pause)) continue;
      const double own = racer->run->effort_to(std::min(pause, steps_));
      const double all = effort_to(field.subspan(i), std::min(pause, steps_));
      racer->run->advance(left() * (own > 0 ? own / all : 1), pause);
      if (racer->forecast->limit == ForecastLimit::cancelled) throw Cancelled();
      racer->judge();
    }
  }

  double steps_;
  double effort_;
  double memory_;
  std::vector<Racer> racers_;
};

}  // namespace

void race(std::span<const Entrant> entrants, Index steps, double effort,
          const Execution& execution) {
  Race race(entrants, static_cast<double>(steps), effort, execution);
  for (bool goes_on = true; goes_on;) goes_on = race.heat();
}

}  // namespace tangentia
