#include "linalg/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/padded.hpp"
#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

constexpr int kMaxSweeps = 100;

// One implicit QL step with Wilkinson's shift on rows `first` to `last`, by chasing a bulge
// upwards. Only the first component of each eigenvector is rotated along, which makes a rule cost
// O(m²).
void ql_sweep(Vector& diagonal, Vector& off, Vector& components, Index first, Index last) {
  const double half_gap = (diagonal[first + 1] - diagonal[first]) / 2;
  const double shift =
      diagonal[first] -
      square(off[first]) / (half_gap + std::copysign(std::hypot(half_gap, off[first]), half_gap));
  double pivot = diagonal[last] - shift;
  double bulge = off[last - 1];
  for (Index i = last - 1; i >= first; --i) {
    const double length = std::sqrt(pivot * pivot + bulge * bulge);
    const double cosine = length > 0 ? pivot / length : 1;
    const double sine = length > 0 ? bulge / length : 0;
    if (i + 1 < last) off[i + 1] = length;
    const double mixed = sine * (diagonal[i] - diagonal[i + 1]) + 2 * cosine * off[i];
    diagonal[i] -= sine * mixed;
    diagonal[i + 1] += sine * mixed;
    off[i] = cosine * mixed - off[i];
    const double lower = components[i + 1];
    components[i + 1] = sine * components[i] + cosine * lower;
    components[i] = cosine * components[i] - sine * lower;
    if (i > first) {
      pivot = off[i];
      bulge = sine * off[i - 1];
      off[i - 1] *= cosine;
    }
  }
}

QuadratureRule measure_of_starts(const DenseEigenpairs& pairs, MatrixView starts) {
  QuadratureRule rule{pairs.values, Vector(pairs.values.size())};
  for (Index j = 0; j < pairs.vectors.rows(); ++j) {
    for (Index i = 0; i < starts.rows(); ++i)
      rule.weights[j] += square(dot(starts.row(i), pairs.vectors.row(j).first(starts.cols())));
  }
  return rule;
}

// The last `last` rows and columns of function(matrix).
Matrix corner_of(const DenseEigenpairs& pairs, Index last,
                 const std::function<double(double)>& function) {
  const Index size = pairs.vectors.rows();
  const MatrixView ends = pairs.vectors.view().block(0, size - last, size, last);
  Matrix weighted(ends);
  for (Index j = 0; j < size; ++j) scale(weighted.row(j), function(pairs.values[j]));
  return product(transposed(ends), weighted);
}

// The last diagonal entry of (T - shift)⁻¹.
double corner_of_resolvent(const Jacobi& matrix, double shift) {
  double pivot = matrix.diagonal[0] - shift;
  for (std::size_t i = 1; i < matrix.diagonal.size(); ++i) {
    const double coupling = matrix.off_diagonal[i - 1];
    pivot = matrix.diagonal[i] - shift - coupling * (coupling / pivot);
  }
  return 1 / pivot;
}

}  // namespace

QuadratureRule gauss_rule(Jacobi matrix) {
  auto& [diagonal, off] = matrix;
  const Index size = std::ssize(diagonal);
  const double unit = norm(diagonal) > 0 ? norm(diagonal) : 1;
  scale(diagonal, 1 / unit);
  scale(off, 1 / unit);
  const auto negligible = [&](Index i) {
    const Vector& d = matrix.diagonal;
    return std::abs(matrix.off_diagonal[i]) <=
           kEpsilon * (std::abs(d[i]) + std::abs(d[i + 1]) + kEpsilon);
  };

  Vector components(size);
  components[0] = 1;
  for (Index first = 0; first < size; ++first) {
    for (int sweep = 0;; ++sweep) {
      Index last = first;
      while (last + 1 < size && !negligible(last)) ++last;
      if (last == first) break;
      if (sweep == kMaxSweeps) throw std::runtime_error("the QL iteration did not converge");
      ql_sweep(diagonal, off, components, first, last);
    }
  }
  scale(diagonal, unit);
  for (double& component : components) component *= component;
  return {std::move(diagonal), std::move(components)};
}

QuadratureRule lobatto_rule(Jacobi matrix, double left, double right) {
  const double at_left = corner_of_resolvent(matrix, left);
  const double at_right = corner_of_resolvent(matrix, right);
  matrix.off_diagonal.back() = std::sqrt(right - left) / std::sqrt(at_left - at_right);
  matrix.diagonal.push_back(left + (right - left) * (at_left / (at_left - at_right)));
  matrix.off_diagonal.push_back(0);
  return gauss_rule(std::move(matrix));
}

SpectralMeasure block_rules(const Matrix& matrix, Index last, MatrixView starts, double noise,
                            double right) {
  const Index size = matrix.rows();
  const DenseEigenpairs pairs = dense_eigenpairs(matrix, size, 1);
  SpectralMeasure rules{measure_of_starts(pairs, starts)};
  if (last == 0) return {rules.gauss, rules.gauss};

  // With S(x) the corner of (T - x)⁻¹, a further block Ω coupled by B has its own eigenvalues at x
  // if Ω - x = B S(x) B. That is to hold at both ends.
  const double left = std::min(0.0, pairs.values.back()) - noise;
  const Matrix change = corner_of(pairs, last, [&](double value) {
    return (right - left) / (value - left) + (right - left) / (right - value);
  });
  const Matrix coupling = corner_of(dense_eigenpairs(change, last, 1), last, [&](double value) {
    return (right - left) / std::sqrt(std::max(value, 4.0));
  });
  const Matrix at_right = corner_of(pairs, last, [&](double value) { return 1 / (value - right); });
  const Matrix further = product(product(coupling, at_right), coupling);
  Matrix extended(size + last, size + last);
  convert(matrix.view(), extended.view());
  for (Index i = 0; i < last; ++i) {
    for (Index j = 0; j < last; ++j) {
      extended(size + i, size - last + j) = extended(size - last + j, size + i) = coupling(i, j);
      extended(size + i, size + j) = further(i, j) + (i == j ? right : 0);
    }
  }
  rules.lobatto = measure_of_starts(dense_eigenpairs(std::move(extended), size + last, 1), starts);
  return rules;
}

RitzValue largest_ritz_value(Jacobi matrix) {
  // Reversed, the rule's weights are the squared last components of the eigenvectors.
  const double coupling = matrix.off_diagonal.back();
  std::ranges::reverse(matrix.diagonal);
  std::reverse(matrix.off_diagonal.begin(), matrix.off_diagonal.end() - 1);
  const QuadratureRule rule = gauss_rule(std::move(matrix));
  const auto top = std::ranges::max_element(rule.nodes) - rule.nodes.begin();
  return {rule.nodes[top], coupling * std::sqrt(rule.weights[top])};
}

}  // namespace tangentia
