#include "linalg/factor_products.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cpu/dense.hpp"
#include "core/numbers.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

// A task multiplies up to this many rows by as many.
constexpr Index kTaskRows = 512;
// A long product is cut into pieces until there are this many tasks.
constexpr Index kLeastTasks = 4;
// The gradients that are formed at once, for both sides, have at most this many entries.
constexpr Index kFormedEntries = 8'000'000;

template <class T>
struct Scratch {
  Scratch(Index rows, Index cols) : values(rows * cols), view(values.data(), rows, cols) {}

  detail::Storage<T> values;
  View<T> view;
};

// Some rows of the left side against some of the right.
struct Tile {
  Index row;
  Index col;
  Index rows;
  Index cols;
};

std::vector<Tile> tiles_of(Index rows, Index cols, Index side, bool is_symmetric) {
  std::vector<Tile> tiles;
  for (Index row = 0; row < rows; row += side) {
    for (Index col = is_symmetric ? row : 0; col < cols; col += side)
      tiles.push_back({row, col, std::min(side, rows - row), std::min(side, cols - col)});
  }
  return tiles;
}

template <class T>
class FactorProducts {
 public:
  FactorProducts(const Factor<T>& left, const Factor<T>& right, Index outputs, View<double> block,
                 int threads)
      : left_(left), right_(right), outputs_(outputs), block_(block), threads_(threads) {}

  // Either each row's gradient is formed, or every pair of positions is multiplied.
  void add() const {
    check(left_, block_.rows());
    check(right_, block_.cols());
    if (left_.inputs.rows() == 0) return add_rows(left_.slopes, right_.slopes);
    const auto inputs = static_cast<double>(left_.inputs.cols());
    const auto units = static_cast<double>(left_.slopes.cols());
    const auto entries =
        static_cast<double>(block_.rows() * block_.cols()) / (is_symmetric() ? 2 : 1);
    const auto formed =
        static_cast<double>(left_.slopes.rows() + (is_symmetric() ? 0 : right_.slopes.rows()));
    const double by_pairs = entries * static_cast<double>(left_.positions * right_.positions) *
                            (units + inputs / square(static_cast<double>(outputs_)));
    if (by_pairs < (entries + formed) * units * inputs) return add_by_pairs();
    add_by_gradients();
  }

 private:
  [[nodiscard]] bool is_symmetric() const { return &left_ == &right_; }

  void check(const Factor<T>& factor, Index rows) const {
    const bool has_inputs = left_.inputs.rows() > 0;
    require(factor.slopes.rows() == rows * factor.positions &&
                factor.slopes.cols() == left_.slopes.cols() &&
                factor.inputs.cols() == left_.inputs.cols() &&
                (has_inputs ? factor.inputs.rows() * outputs_ == factor.slopes.rows()
                            : factor.positions == 1),
            "a factor of the model's Jacobian does not fit its points");
  }

  void add_rows(View<const T> left, View<const T> right) const {
    const Index side = ceil_div(left.rows(), ceil_div(left.rows(), kTaskRows));
    const std::vector<Tile> tiles = tiles_of(left.rows(), right.rows(), side, is_symmetric());
    const Index pieces = std::min(ceil_div(kLeastTasks, std::ssize(tiles)), left.cols());
    const Scratch<T> sums(pieces * left.rows(), right.rows());
    const auto sum_of = [&](const Tile& tile, Index piece) {
      return sums.view.block(piece * left.rows() + tile.row, tile.col, tile.rows, tile.cols);
    };
    ProductTasks::run(
        pieces * std::ssize(tiles), threads_, [&](Index task, const ProductTasks& products) {
          const Tile& tile = tiles[task / pieces];
          const Index first = task % pieces * left.cols() / pieces;
          const Index length = (task % pieces + 1) * left.cols() / pieces - first;
          products.rows(sum_of(tile, task % pieces), left.block(tile.row, first, tile.rows, length),
                        right.block(tile.col, first, tile.cols, length),
                        is_symmetric() && tile.row == tile.col);
        });
    for (Index row = 0; row < sums.view.rows(); ++row) {
      const Index own = row % left.rows();
      for (Index col = is_symmetric() ? own : 0; col < right.rows(); ++col)
        block_(own, col) += sums.view(row, col);
    }
  }

  // For some of the layer's units.
  View<const T> gradients(const Factor<T>& factor, Index first, Index units, View<T> room) const {
    const Index inputs = factor.inputs.cols();
    const Index positions = factor.positions;
    ProductTasks::run(room.rows(), threads_, [&](Index row, const ProductTasks& products) {
      products.columns(View<T>(&room(row, 0), units, inputs),
                       factor.slopes.block(row * positions, first, positions, units),
                       factor.inputs.slice(row / outputs_ * positions, positions));
    });
    return room.block(0, 0, room.rows(), units * inputs);
  }

  void add_by_gradients() const {
    const Index others = is_symmetric() ? 0 : block_.cols();
    const Index all = left_.slopes.cols();
    const Index most =
        std::max<Index>(kFormedEntries / ((block_.rows() + others) * left_.inputs.cols()), 1);
    const Index step = ceil_div(all, ceil_div(all, most));
    const Scratch<T> room(block_.rows() + others, step * left_.inputs.cols());
    for (Index first = 0; first < all; first += step) {
      const Index units = std::min(step, all - first);
      const View<const T> left = gradients(left_, first, units, room.view.slice(0, block_.rows()));
      add_rows(left, is_symmetric()
                         ? left
                         : gradients(right_, first, units, room.view.slice(block_.rows(), others)));
    }
  }

  void add_by_pairs() const {
    const Index own = left_.positions;
    const Index other = right_.positions;
    const Index points = block_.rows() / outputs_;
    const Index side = std::clamp<Index>(kTaskRows / (outputs_ * own), 1, ceil_div(points, 3));
    const std::vector<Tile> tiles =
        tiles_of(points, block_.cols() / outputs_, side, is_symmetric());
    ProductTasks::run(std::ssize(tiles), threads_, [&](Index task, const ProductTasks& products) {
      const auto [row, col, rows, cols] = tiles[task];
      const Scratch<T> inputs(rows * own, cols * other);
      const Scratch<T> slopes(rows * outputs_ * own, cols * outputs_ * other);
      products.rows(inputs.view, left_.inputs.slice(row * own, rows * own),
                    right_.inputs.slice(col * other, cols * other));
      products.rows(slopes.view, left_.slopes.slice(row * outputs_ * own, slopes.view.rows()),
                    right_.slopes.slice(col * outputs_ * other, slopes.view.cols()));
      for (Index i = 0; i < slopes.view.rows(); ++i) {
        const T* input = &inputs.view(i / (outputs_ * own) * own + i % own, 0);
        const T* slope = &slopes.view(i, 0);
        double* sum = &block_(row * outputs_ + i / own, col * outputs_);
        for (Index j = 0; j < cols; ++j, input += other) {
          for (Index c = 0; c < outputs_; ++c, slope += other)
            *sum++ += std::transform_reduce(input, input + other, slope, T{0});
        }
      }
    });
  }

  const Factor<T>& left_;
  const Factor<T>& right_;
  Index outputs_;
  View<double> block_;
  int threads_;
};

}  // namespace

double factor_product_bytes(Index rows, Index cols) {
  return 8 *
         static_cast<double>(rows * cols + kLeastTasks * kTaskRows * kTaskRows + kFormedEntries);
}

void add_factor_products(const LazyFactor& left, const LazyFactor& right, Index outputs,
                         View<double> block, int threads) {
  std::visit(
      [&]<class T>(const Factor<T>& own) {
        if (&left == &right) return FactorProducts<T>(own, own, outputs, block, threads).add();
        FactorProducts<T>(own, std::get<Factor<T>>(right()), outputs, block, threads).add();
      },
      left());
}

}  // namespace tangentia
