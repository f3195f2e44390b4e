#pragma once

#include <vector>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Points of a circle or a line, in order. Along them an affine function rises once and falls
/// once, taken cyclically, so it is positive on one run of them.
class Ring {
 public:
  struct Point {
    double x;
    double y;
  };

  /// bias + first · x + second · y.
  struct Function {
    double bias;
    double first;
    double second;
  };

  /// The points from `begin` up to `end`, cyclically. Both lie in [0, size). If they are equal,
  /// `whole` tells all points from none.
  struct Run {
    Index begin = 0;
    Index end = 0;
    bool whole = false;
  };

  /// `x` has one or two columns.
  explicit Ring(MatrixView x);

  [[nodiscard]] Index size() const { return std::ssize(points_); }
  /// The row of x that each point came from.
  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  [[nodiscard]] const Point& operator[](Index i) const { return points_[i]; }
  [[nodiscard]] Index before(Index i) const { return (i == 0 ? size() : i) - 1; }
  [[nodiscard]] Index after(Index i) const { return i + 1 == size() ? 0 : i + 1; }

  /// All points lie within the radius of (centre, 0).
  [[nodiscard]] double centre() const { return centre_; }
  [[nodiscard]] double radius() const { return radius_; }

  /// Where the function is positive. It takes constant time if that is near `guess`.
  [[nodiscard]] Run positive_run(const Function& function, Run guess) const;

 private:
  [[nodiscard]] double value(const Function& function, Index i) const {
    return function.bias + function.first * points_[i].x + function.second * points_[i].y;
  }
  [[nodiscard]] bool walk_to_change(const Function& function, bool rising, Index& position) const;
  [[nodiscard]] Index bisect(const Function& function, Index from, Index to) const;
  [[nodiscard]] Index peak(const Function& function) const;

  bool is_line_;
  std::vector<Index> rows_;
  std::vector<Point> points_;
  Vector keys_;  ///< Angles, or positions on the line.
  double centre_ = 0;
  double radius_ = 0;
};

}  // namespace tangentia
