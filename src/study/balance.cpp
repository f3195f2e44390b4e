#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/padded.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "linalg/lanczos.hpp"
#include "tangentia/eigenpairs.hpp"
#include "tangentia/terms.hpp"
#include "train/model_kernel.hpp"
#include "train/steady_rate.hpp"

namespace tangentia {
namespace {

// It is relative to the whole loss, of which a term can be a tiny part.
constexpr double kTermAccuracy = 1e-6;

// S G S, for a diagonal S.
class ScaledGram final : public SymmetricOperator {
 public:
  ScaledGram(MatrixView gram, Vector scales) : gram_(gram), scales_(std::move(scales)) {}

  [[nodiscard]] Index size() const override { return gram_.rows(); }
  void apply(MatrixView vectors, View<double> products) const override {
    Matrix scaled(vectors);
    weigh_columns(scaled.view(), scales_);
    convert(MatrixView(row_products(scaled, gram_)), products);
    weigh_columns(products, scales_);
  }

 private:
  MatrixView gram_;
  Vector scales_;
};

class Diagnosis {
 public:
  Diagnosis(std::span<const Term> terms, const BalanceOptions& options, const Execution& execution)
      : terms_(std::from_range, terms), options_(options), execution_(execution) {
    Vector shares;
    for (const Term& term : terms) {
      residuals_.append_range(term.residuals
                                  ->outputs(term.residuals->initial_weights(),
                                            rows_between(0, term.residuals->points()))
                                  .values());
      starts_.push_back(std::ssize(residuals_));
    }
    // Each row then has the scale 1.
    for (Index i = 0; i < std::ssize(terms); ++i) shares.push_back(share(i));
    gram_ = joined(shares).model->system(starts_.back())->entries(execution);
  }

  [[nodiscard]] TermBalance describe(Index i) const {
    TermBalance term{terms_[i].name,
                     Matrix(gram_.view().block(starts_[i], starts_[i], size(i), size(i)))};
    const auto rows = static_cast<double>(size(i));
    for (Index j = 0; j < size(i); ++j) term.trace += term.block(j, j) / rows;
    term.eigenvalues =
        leading_eigenpairs(ScaledGram(term.block, Vector(size(i), 1 / std::sqrt(rows))),
                           std::min(options_.top, size(i)), 1e-10, execution_)
            .values;
    for (double& value : term.eigenvalues) value = std::max(value, 0.0);
    return term;
  }

  [[nodiscard]] Weighting under(const Vector& weights) {
    Vector scales;
    for (const auto [i, weight] : std::views::enumerate(weights))
      scales.resize(starts_[i + 1], std::sqrt(weight / share(i)));
    const ScaledGram gram(gram_, scales);
    const double top = top_eigenvalue(gram, execution_) / static_cast<double>(gram.size());
    require_learnable(top);
    const JoinedTerms loss = joined(weights);
    const SteadyRates rates = steady_rates(*loss.model, loss.y, 1 / top, execution_);
    Weighting result{weights, rates.largest, rates.safe};

    Matrix target = Matrix::column(residuals_);
    weigh_columns({target.data(), 1, gram.size()}, scales);
    const Forecast found = forecast(*operator_system(gram, gram.size()), target,
                                    {.learning_rate = result.learning_rate,
                                     .steps = options_.steps,
                                     .tolerance = 0,
                                     .loss = Loss::mse,
                                     .accuracy = kTermAccuracy,
                                     .snapshots = log_spaced_steps(options_.steps)},
                                    execution_);
    if (found.limit == ForecastLimit::cancelled) throw Cancelled();
    for (Index i = 0; i < std::ssize(weights); ++i)
      result.curves.push_back(curve_of(i, found, target, scales[starts_[i]]));
    return result;
  }

 private:
  [[nodiscard]] Index size(Index i) const { return starts_[i + 1] - starts_[i]; }
  [[nodiscard]] double share(Index i) const {
    return static_cast<double>(size(i)) / static_cast<double>(starts_.back());
  }

  JoinedTerms joined(const Vector& weights) {
    for (auto&& [term, weight] : std::views::zip(terms_, weights)) term.weight = weight;
    return join_terms(terms_);
  }

  [[nodiscard]] Curve curve_of(Index i, const Forecast& found, const Matrix& target,
                               double scale) const {
    const double unit = scale * std::sqrt(size(i));
    Curve curve;
    for (const Snapshot& snapshot : found.snapshots) {
      if (snapshot.step > found.resolved_steps) break;
      Matrix left(target.view().slice(starts_[i], size(i)));
      add_scaled(left.values(), -1, snapshot.outputs.values().subspan(starts_[i], size(i)));
      curve.push_back({snapshot.step, norm(left) / unit, snapshot.error * norm(target) / unit});
    }
    return curve;
  }

  std::vector<Term> terms_;
  const BalanceOptions& options_;
  const Execution& execution_;
  Vector residuals_;
  std::vector<Index> starts_{0};
  Matrix gram_;
};

}  // namespace

Balance balance(std::span<const Term> terms, const BalanceOptions& options,
                const Execution& execution) {
  require_within(options.top, 1, kMaxSteps, "the number of eigenvalues");
  require_within(options.steps, 1, kMaxSteps - 1, "the budget of steps");
  std::ignore = join_terms(terms);  // It checks them.
  Vector own;
  for (const Term& term : terms) {
    require_positive(term.weight, "the weight of \"" + term.name + "\"");
    own.push_back(term.weight);
  }
  Diagnosis diagnosis(terms, options, execution);
  Balance result;
  Vector traces;
  for (Index i = 0; i < std::ssize(terms); ++i)
    traces.push_back(result.terms.emplace_back(diagnosis.describe(i)).trace);
  for (TermBalance& term : result.terms)
    term.is_idle =
        term.trace <= kNegligibleTrace * std::ranges::fold_left(traces, 0.0, std::plus());
  result.before = diagnosis.under(own);
  result.balanced = diagnosis.under(balanced_weights(traces));
  return result;
}

}  // namespace tangentia
