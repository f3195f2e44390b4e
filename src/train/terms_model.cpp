#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "core/words.hpp"
#include "tangentia/terms.hpp"
#include "train/model_kernel.hpp"
#include "train/steady_rate.hpp"

namespace tangentia {
namespace {

// One term's rows of the joined model, whose outputs are scale · residual + offset.
struct Stretch {
  const DifferentiableModel* model;
  Index first;
  Index components;
  double scale = 1;
  double offset = 0;

  [[nodiscard]] Index end() const { return first + model->points() * components; }
};

// Consecutive positions of a list of rows that belong to one term.
struct Visit {
  const Stretch* stretch;
  Index position;
  std::vector<Index> points{};
  std::vector<Index> entries{};  // For each position, in the outputs at `points`. They rise.
};

class TermsModel final : public DifferentiableModel {
 public:
  explicit TermsModel(std::vector<Stretch> stretches)
      : stretches_(std::move(stretches)), weights_(stretches_[0].model->initial_weights()) {}

  [[nodiscard]] Index points() const override { return stretches_.back().end(); }
  [[nodiscard]] Vector initial_weights() const override { return weights_; }
  [[nodiscard]] Precision precision() const override { return stretches_[0].model->precision(); }
  // The terms differ in size by many orders, and float32 sums would lose the small ones.
  [[nodiscard]] Precision factor_precision() const override { return Precision::float64; }

  [[nodiscard]] Matrix outputs(const Vector& weights, std::span<const Index> rows) const override {
    return collect(rows, 1, [&](const Visit& own) {
      return own.stretch->model->outputs(weights, own.points);
    });
  }

  [[nodiscard]] Matrix push(const Vector& weights, std::span<const Index> rows,
                            const Vector& direction) const override {
    return collect(rows, 0, [&](const Visit& own) {
      return own.stretch->model->push(weights, own.points, direction);
    });
  }

  [[nodiscard]] Vector pull(const Vector& weights, std::span<const Index> rows,
                            MatrixView slopes) const override {
    return pull_by_gradient(weights, rows, slopes);
  }

  void gradient(const Vector& weights, std::span<const Index> rows,
                const std::function<void(Index, View<double>)>& to_slopes,
                Vector& result) const override {
    result.assign(weights.size(), 0);
    Vector part;
    for (const Visit& visit : visits(rows)) {
      const Stretch& own = *visit.stretch;
      const auto convert = [&](Index first_point, View<double> values) {
        const Index start = first_point * own.components;
        const auto begin = std::ranges::lower_bound(visit.entries, start);
        const std::span entries(
            begin, std::ranges::lower_bound(visit.entries, start + values.rows() * values.cols()));
        const auto at = [&](Index entry) -> double& {
          return values((entry - start) / own.components, entry % own.components);
        };
        Matrix joined(std::ssize(entries), 1);
        for (const auto [i, entry] : std::views::enumerate(entries))
          joined(i, 0) = own.scale * at(entry) + own.offset;
        to_slopes(visit.position + (begin - visit.entries.begin()), joined.view());
        for (Index i = 0; i < values.rows(); ++i) std::ranges::fill(values.row(i), 0);
        for (const auto [i, entry] : std::views::enumerate(entries))
          at(entry) = own.scale * joined(i, 0);
      };
      own.model->gradient(weights, visit.points, convert, part);
      add_scaled(result, 1, part);
    }
  }

  [[nodiscard]] std::vector<LazyFactor> factors(std::span<const Index> rows) const override {
    const auto jacobian = std::make_shared<Matrix>(std::ssize(rows), std::ssize(weights_));
    for (const Visit& visit : visits(rows)) {
      const View<double> own = jacobian->view().slice(visit.position, std::ssize(visit.entries));
      if (!copy_factor(visit, own)) pull_each(visit, own);
    }
    return {[jacobian] { return Factor<double>{.slopes = *jacobian, .owner = jacobian}; }};
  }

  [[nodiscard]] double factor_bytes() const override {
    double most = 0;
    for (const Stretch& own : stretches_)
      most = std::max(most, own.model->factor_bytes() / static_cast<double>(own.components));
    return most + 8 * static_cast<double>(weights_.size());
  }

  // The default rate is then the safe one.
  [[nodiscard]] double fitted_top(MatrixView y, const Execution& execution) const override {
    if (fitted_top_ == 0) {
      const double top = initial_top(*this, y.rows(), execution);
      fitted_top_ = 1 / steady_rates(*this, y, 1 / top, execution).safe;
    }
    return fitted_top_;
  }

 private:
  [[nodiscard]] std::vector<Visit> visits(std::span<const Index> rows) const {
    std::vector<Visit> all;
    for (const auto [position, row] : std::views::enumerate(rows)) {
      const Stretch& own = *std::ranges::upper_bound(stretches_, row, {}, &Stretch::end);
      if (all.empty() || all.back().stretch != &own) all.push_back({&own, position});
      Visit& visit = all.back();
      const auto [point, component] = std::div(row - own.first, own.components);
      if (visit.points.empty() || visit.points.back() != point || row <= rows[position - 1])
        visit.points.push_back(point);
      visit.entries.push_back((std::ssize(visit.points) - 1) * own.components + component);
    }
    return all;
  }

  [[nodiscard]] Matrix collect(std::span<const Index> rows, double offsets,
                               const auto& values_of) const {
    Matrix all(std::ssize(rows), 1);
    for (const Visit& visit : visits(rows)) {
      const Matrix values = values_of(visit);
      for (const auto [i, entry] : std::views::enumerate(visit.entries)) {
        all(visit.position + i, 0) =
            visit.stretch->scale * values.values()[entry] + offsets * visit.stretch->offset;
      }
    }
    return all;
  }

  static bool copy_factor(const Visit& visit, View<double> jacobian) {
    const std::vector<LazyFactor> parts = visit.stretch->model->factors(visit.points);
    const auto copy = [&](const auto& factor) {
      if (factor.inputs.rows() > 0 || factor.slopes.cols() != jacobian.cols()) return false;
      for (const auto [i, entry] : std::views::enumerate(visit.entries)) {
        std::ranges::copy(factor.slopes.row(entry), jacobian.row(i).begin());
        scale(jacobian.row(i), visit.stretch->scale);
      }
      return true;
    };
    return parts.size() == 1 && std::visit(copy, parts[0]());
  }

  void pull_each(const Visit& visit, View<double> jacobian) const {
    const Stretch& own = *visit.stretch;
    for (const auto [i, entry] : std::views::enumerate(visit.entries)) {
      Matrix unit(1, own.components);
      unit(0, entry % own.components) = own.scale;
      const auto point = std::span(visit.points).subspan(entry / own.components, 1);
      std::ranges::copy(own.model->pull(weights_, point, unit), jacobian.row(i).begin());
    }
  }

  std::vector<Stretch> stretches_;
  Vector weights_;
  mutable double fitted_top_ = 0;
};

double mean_square(MatrixView values) {
  return square(norm(values)) / static_cast<double>(values.rows() * values.cols());
}

// Appends the terms' stretches, and returns their target.
Matrix append_terms(std::span<const Term> terms, const Vector& weights, const Matrix* like,
                    std::vector<Stretch>& stretches) {
  if (terms.empty()) return {};
  const Index first = stretches.empty() ? 0 : stretches.back().end();
  double blank_loss = 0;
  double initial_loss = 0;
  for (const Term& term : terms) {
    about(std::format("the term \"{}\"", term.name), [&] {
      require(term.residuals != nullptr && term.residuals->initial_weights() == weights,
              "it must have the weights of the first term");
      require_non_negative(term.weight, "its weight");
      const Matrix initial =
          term.residuals->outputs(weights, rows_between(0, term.residuals->points()));
      require_data(initial, "its residual");
      initial_loss += term.weight * mean_square(initial);
      if (term.blank.rows() > 0) blank_loss += term.weight * mean_square(term.blank);
      stretches.push_back(
          {term.residuals, stretches.empty() ? 0 : stretches.back().end(), initial.cols()});
    });
  }
  const double loss = std::isfinite(blank_loss) && blank_loss > 0 ? blank_loss : initial_loss;
  require(loss > 0, "the loss is zero already, so there is nothing to learn");
  Matrix y(stretches.back().end() - first, 1);
  require(like == nullptr || like->rows() == y.rows(),
          "models that are compared need as many residuals");
  std::ranges::fill(y.values(), like != nullptr ? (*like)(0, 0) : std::sqrt(loss));
  for (auto&& [term, own] : std::views::zip(terms, std::span(stretches).last(terms.size()))) {
    own.scale = std::sqrt(term.weight * static_cast<double>(y.rows()) /
                          static_cast<double>(own.end() - own.first));
    own.offset = y(0, 0);
  }
  return y;
}

}  // namespace

JoinedTerms join_terms(std::span<const Term> terms, std::span<const Term> test_terms,
                       const JoinedTerms* like) {
  require(!terms.empty() && terms[0].residuals != nullptr, "the loss needs at least one term");
  const Vector weights = terms[0].residuals->initial_weights();
  std::vector<Stretch> stretches;
  JoinedTerms joined;
  joined.y = append_terms(terms, weights, like != nullptr ? &like->y : nullptr, stretches);
  joined.test_y =
      append_terms(test_terms, weights, like != nullptr ? &like->test_y : nullptr, stretches);
  joined.model = std::make_unique<TermsModel>(std::move(stretches));
  return joined;
}

}  // namespace tangentia
