#include "kernel/source.hpp"

#include "base/require.hpp"
#include "kernel/finite_points.hpp"
#include "kernel/limit_points.hpp"
#include "model/encoding.hpp"
#include "tangentia/columns.hpp"
#include "tangentia/model.hpp"

namespace tangentia {
namespace {

// Each row holds a point's kernel values against the training points.
template <class T>
class GivenPoints final : public KernelPoints<T> {
 public:
  GivenPoints(MatrixView values, bool training)
      : KernelPoints<T>(values.rows()), values_(values), training_(training) {
    for (Index i = 0; training && i < values.rows(); ++i) this->diagonal_[i] = values(i, i);
  }

  void compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
               View<T> tile) const override {
    const auto& others = static_cast<const GivenPoints&>(columns);
    for (Index i = 0; i < tile.rows(); ++i) {
      for (Index j = 0; j < round_up(tile.cols(), simd::kPadding<T>); ++j) {
        const Index row = first_row + i;
        const Index col = first_col + j;
        tile(i, j) = j >= tile.cols() ? 0
                                      : static_cast<T>(others.training_ ? values_(row, col)
                                                                        : others.values_(col, row));
      }
    }
  }

 private:
  MatrixView values_;
  bool training_;
};

void check_gram_matrix(MatrixView gram) {
  // A matrix that was computed in float32 is symmetric only to about this.
  constexpr double kAsymmetry = 1e-5;
  require(gram.rows() == gram.cols(), "a Gram matrix is square, but this one is ", gram.rows(),
          " x ", gram.cols());
  for (Index i = 0; i < gram.rows(); ++i) {
    require(gram(i, i) >= 0, "the Gram matrix is negative at entry ", i + 1, " of its diagonal");
    for (Index j = 0; j < i; ++j) {
      const double size = std::sqrt(gram(i, i)) * std::sqrt(gram(j, j));
      require(std::abs(gram(i, j) - gram(j, i)) <= kAsymmetry * size,
              "the Gram matrix is not symmetric in row ", i + 1, ", column ", j + 1);
      require(std::abs(gram(i, j)) <= (1 + kAsymmetry) * size,
              "no kernel has this Gram matrix: row ", i + 1, ", column ", j + 1,
              " exceeds what the diagonal allows");
    }
  }
}

}  // namespace

KernelSource::KernelSource(const Network& network, MatrixView x, const KernelOptions& options)
    : network_(network), training_(x), options_(options) {
  require_data(x, "the input");
  require_non_negative(options.ridge, "the ridge");
  if (options.kind == KernelKind::precomputed) {
    require(!options.normalize, "a precomputed kernel cannot be normalised here");
    check_gram_matrix(x);
    resolution_ = std::max(resolution_, resolution_of(x));
    return;
  }
  const bool finite = options.kind == KernelKind::finite;
  layers_ = kernel_layers(network, encoded_size(network, x.cols()),
                          finite ? KernelKind::ntk : options.kind);
  if (finite) model_.emplace(network, initial_weights(network, x.cols(), options.outputs));
}

void KernelSource::check(MatrixView other) const { check_test_set(other, {}, training_.cols(), 0); }

template <class T>
std::unique_ptr<KernelPoints<T>> KernelSource::points(MatrixView x, int threads) const {
  if (layers_.empty())
    return std::make_unique<GivenPoints<T>>(x,
                                            x.data() == training_.data() && x.rows() == x.cols());
  const Matrix encoded = has_encoding(network_) ? encode(network_, x) : Matrix();
  if (has_encoding(network_)) x = encoded;
  if (model_) return std::make_unique<FinitePoints<T>>(*model_, x, options_.normalize, threads);
  return std::make_unique<LimitPoints<T>>(layers_, x, options_.normalize, threads);
}

template std::unique_ptr<KernelPoints<float>> KernelSource::points(MatrixView, int) const;
template std::unique_ptr<KernelPoints<double>> KernelSource::points(MatrixView, int) const;

// Every encoded point has the same length.
std::vector<PointTrace> KernelSource::traces(MatrixView x) const {
  if (!has_encoding(network_)) {
    if (x.data() != training_.data() || x.rows() != training_.rows())
      return trace_points(layers_, x, options_.normalize);
    if (training_traces_.empty()) training_traces_ = trace_points(layers_, x, options_.normalize);
    return training_traces_;
  }
  return std::vector(x.rows(),
                     trace_points(layers_, encode(network_, x.slice(0, 1)), options_.normalize)[0]);
}

double KernelSource::features() const {
  if (is_precomputed()) return 0;
  const auto inputs = static_cast<double>(encoded_size(network_, training_.cols()));
  return inputs + (model_ ? 2 * unit_count(model_->layers) : 0);
}

double KernelSource::bytes(Index points, Precision precision) const {
  const double encoded = has_encoding(network_) ? 8 * encoded_size(network_, training_.cols()) : 0;
  const double values = 2 * features() + static_cast<double>(layers_.size() * simd::kFields);
  return static_cast<double>(points) *
         (encoded + static_cast<double>(rows_per_point()) * (8 + bytes_of(precision) * values));
}

double KernelSource::entry_cost() const {
  if (!is_limit()) return 2 * features() + 50;
  const simd::Dual& dual = layers_[0].dual;
  const double layer = dual.form == simd::Dual::Form::relu
                           ? 80
                           : 200 * square(std::max<double>(dual.erfs.size(), 1));
  return 2 * features() + layer * static_cast<double>(layers_.size() - 1);
}

Vector KernelSource::diagonal(MatrixView x, int threads) const {
  if (is_precomputed()) return points<double>(x, 1)->diagonal();
  Vector diagonal(x.rows() * rows_per_point());
  if (model_) {
    const Index block = ceil_div(8 * simd::kTile, rows_per_point());
    for (Index first = 0; first < x.rows(); first += block) {
      const auto part = points<double>(x.slice(first, std::min(block, x.rows() - first)), threads);
      std::ranges::copy(part->diagonal(), &diagonal[first * rows_per_point()]);
    }
    return diagonal;
  }
  std::ranges::transform(traces(x), diagonal.begin(), &PointTrace::diagonal);
  return diagonal;
}

// Weights that were given need not be of the size that the layers state.
bool KernelSource::fits_float32(MatrixView x) const {
  return !layers_.empty() && !(model_ && !network_.weights.empty()) &&
         std::ranges::all_of(traces(x), &PointTrace::fits_float32);
}

}  // namespace tangentia
