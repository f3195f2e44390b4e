#include "kernel/structured/grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "linalg/convolution.hpp"
#include "model/encoding.hpp"

namespace tangentia {
namespace {

struct Grid {
  Index rows = 1;
  Index cols = 0;
  Index dimension = 1;
  std::array<double, 2> origin{};
  std::array<double, 2> spacing{1, 1};

  // A point's cell, and 1 or 2 for each axis along which it lies half a step further.
  struct Place {
    Index cell;
    int shift;
  };
  [[nodiscard]] std::optional<Place> place_of(std::span<const double> point) const {
    std::array<Index, 2> halves{};
    for (Index axis = 0; axis < dimension; ++axis) {
      const double position = 2 * (point[axis] - origin[axis]) / spacing[axis];
      const auto extent = static_cast<double>(axis == 0 ? cols : rows);
      if (!(position > -0.5 && position < 2 * extent - 0.5) ||
          std::abs(position - std::round(position)) > 1e-14 * extent)
        return std::nullopt;
      halves[axis] = std::lround(position);
    }
    return Place{halves[1] / 2 * cols + halves[0] / 2,
                 static_cast<int>(halves[0] % 2 + halves[1] % 2 * 2)};
  }
};

std::optional<Grid> grid_of(const LimitSystem& system) {
  const MatrixView x = system.x();
  if (!has_encoding(system.network()) || x.cols() > 2 || x.rows() < kStructuredPoints)
    return std::nullopt;
  Grid grid{.dimension = x.cols()};
  grid.cols = 1;
  while (grid.cols < x.rows() && (x.cols() == 1 || x(grid.cols, 1) == x(0, 1))) ++grid.cols;
  grid.rows = x.rows() / grid.cols;
  if (grid.rows * grid.cols != x.rows()) return std::nullopt;
  for (Index axis = 0; axis < x.cols(); ++axis) {
    const Index steps = (axis == 0 ? grid.cols : grid.rows) - 1;
    grid.origin[axis] = x(0, axis);
    if (steps > 0)
      grid.spacing[axis] = (x(x.rows() - 1, axis) - x(0, axis)) / static_cast<double>(steps);
  }
  for (Index i = 0; i < x.rows(); ++i) {
    const auto place = grid.place_of(x.row(i));
    if (!place || place->cell != i || place->shift != 0) return std::nullopt;
  }
  return grid;
}

// Every offset is a point of one short list minus a point of another, so their cross kernel holds
// all the values. A single row of offsets is folded into such a table.
CyclicConvolution::Transform transformed_kernel(const LimitSystem& system, const Grid& grid,
                                                int shift, const Execution& execution) {
  const Index length = 2 * grid.cols - 1;
  const Index fold = grid.rows == 1 ? std::lround(std::sqrt(length)) : length;
  // The first entry's offset is chosen so that zero is exactly a point minus itself.
  const Index lead = grid.rows == 1 ? round_up(grid.cols - 1, fold) : grid.cols - 1;
  Matrix first(grid.rows == 1 ? ceil_div(lead + grid.cols, fold) : 2 * grid.rows - 1,
               grid.dimension);
  Matrix second(fold, grid.dimension);
  for (Index i = 0; i < first.rows(); ++i) {
    if (grid.rows == 1) first(i, 0) = static_cast<double>(i * fold - lead) * grid.spacing[0];
    const double row =
        static_cast<double>(grid.rows == 1 ? 0 : i + 1 - grid.rows) + (shift >= 2 ? 0.5 : 0);
    if (grid.dimension == 2) first(i, 1) = row * grid.spacing[1];
  }
  for (Index j = 0; j < fold; ++j) {
    second(j, 0) =
        -(static_cast<double>(grid.rows == 1 ? j : j - lead) + (shift % 2 == 1 ? 0.5 : 0)) *
        grid.spacing[0];
  }
  const Matrix table = system.between(first, second, {execution.threads});
  return CyclicConvolution(grid.rows, grid.cols).transform_kernel([&](Index i, Index j) {
    return table.data()[(i + grid.rows - 1) * length + j + lead];
  });
}

}  // namespace

bool is_stationary_grid(const LimitSystem& system) { return grid_of(system).has_value(); }

std::unique_ptr<SymmetricOperator> grid_gram(const LimitSystem& system,
                                             const Execution& execution) {
  const Grid grid = grid_of(system).value();
  return convolution_operator({grid.rows, grid.cols},
                              transformed_kernel(system, grid, 0, execution), execution.threads);
}

CrossProducts grid_cross(const LimitSystem& system, MatrixView test_x, const Execution& execution) {
  const std::optional<Grid> grid = grid_of(system);
  if (!grid) return {};
  // For each shift, its kernel, and each of its test points with its cell.
  std::array<CyclicConvolution::Transform, 4> kernels;
  std::array<std::vector<std::pair<Index, Index>>, 4> members;
  for (Index i = 0; i < test_x.rows(); ++i) {
    const auto place = grid->place_of(test_x.row(i));
    if (!place) return {};
    members[place->shift].emplace_back(i, place->cell);
  }
  for (int shift = 0; shift < 4; ++shift) {
    if (!members[shift].empty())
      kernels[shift] = transformed_kernel(system, *grid, shift, execution);
  }
  return [convolution = CyclicConvolution(grid->rows, grid->cols), kernels = std::move(kernels),
          members = std::move(members), count = test_x.rows(),
          &execution](MatrixView coefficients) {
    Matrix outputs = Matrix::uninitialized(coefficients.rows(), count);
    parallel_stage("test points", coefficients.rows(), execution, [&](Index row, int /*worker*/) {
      const CyclicConvolution::Transform values = convolution.transform(coefficients.row(row));
      Vector shifted(coefficients.cols());
      for (int shift = 0; shift < 4; ++shift) {
        if (!members[shift].empty()) convolution.convolve(kernels[shift], values, shifted);
        for (const auto& [point, cell] : members[shift]) outputs(row, point) = shifted[cell];
      }
    });
    return outputs;
  };
}

}  // namespace tangentia
