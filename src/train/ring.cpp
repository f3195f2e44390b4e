#include "train/ring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

// Walking further than this takes as long as a search from scratch.
constexpr int kMaxWalk = 16;

}  // namespace

Ring::Ring(MatrixView x) : is_line_(x.cols() == 1), rows_(x.rows()) {
  Vector keys(x.rows());
  for (Index i = 0; i < x.rows(); ++i) keys[i] = is_line_ ? x(i, 0) : std::atan2(x(i, 1), x(i, 0));
  std::ranges::iota(rows_, 0);
  std::ranges::stable_sort(rows_, {}, [&](Index row) { return keys[row]; });
  for (const Index row : rows_) {
    points_.push_back({x(row, 0), is_line_ ? 0 : x(row, 1)});
    keys_.push_back(keys[row]);
  }
  if (is_line_) centre_ = std::midpoint(keys_.front(), keys_.back());
  for (const Point& point : points_) {
    radius_ = std::max(radius_, std::hypot(point.x - centre_, point.y));
  }
}

// Moves `position` to the first point of the positive run, or of the other one.
bool Ring::walk_to_change(const Function& function, bool rising, Index& position) const {
  const auto inside = [&](Index i) { return (value(function, i) > 0) == rising; };
  for (int step = 0; step < kMaxWalk; ++step) {
    if (!inside(position)) {
      position = after(position);
    } else if (inside(before(position))) {
      position = before(position);
    } else {
      return true;
    }
  }
  return false;
}

// The first point after `from`, up to `to`, at which the function has the sign that it has there.
Index Ring::bisect(const Function& function, Index from, Index to) const {
  const bool positive = value(function, to) > 0;
  if (to < from) to += size();
  while (to - from > 1) {
    const Index middle = std::midpoint(from, to);
    ((value(function, middle % size()) > 0) == positive ? to : from) = middle;
  }
  return to % size();
}

Index Ring::peak(const Function& function) const {
  if (is_line_) return function.first > 0 ? size() - 1 : 0;
  const double angle = std::atan2(function.second, function.first);
  const Index next = (std::ranges::lower_bound(keys_, angle) - keys_.begin()) % size();
  return value(function, next) > value(function, before(next)) ? next : before(next);
}

Ring::Run Ring::positive_run(const Function& function, Run guess) const {
  if (guess.begin != guess.end && walk_to_change(function, true, guess.begin) &&
      walk_to_change(function, false, guess.end)) {
    return guess;
  }
  const Index top = peak(function);
  const Index bottom = peak({-function.bias, -function.first, -function.second});
  if (!(value(function, top) > 0)) return {};
  if (value(function, bottom) > 0) return {.whole = true};
  return {bisect(function, bottom, top), bisect(function, top, bottom)};
}

}  // namespace tangentia
