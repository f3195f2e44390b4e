#include "analysis/spectral_path.hpp"

#include <memory>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "dynamics/batch_noise.hpp"
#include "dynamics/decay.hpp"
#include "dynamics/schedule.hpp"

// Weight decay adds a ridge d to each eigenvalue λ, and pulls against h = J w₀. If ρ is the
// response at λ + d, the residual is (1 - λρ) r₀ + dρ h.

namespace tangentia {
namespace {

// Eigenvalues below this share of the ridge count as that, which keeps a quotient's digits.
constexpr double kLeastEigenvalue = 1e-7;

struct Responses {
  Lanczos::Functions functions;
  double ridge;
  Vector nodes;  // The last is 0, for the weights that no point sees.
  Matrix sums;   // A row for each step of the path.

  [[nodiscard]] Matrix coefficients(Index first, Index count) const {
    const Index parts = ridge > 0 ? 2 : 1;
    const Matrix each = functions.apply(count, [&](Index j, Index start, Index k) {
      const auto row = sums.row(first + j);
      return start % parts == 0 ? row[k] : ridge * (row.back() - row[k]) / nodes[k];
    });
    Matrix vectors(each.rows() / parts, each.cols());
    for (Index i = 0; i < each.rows(); ++i) add_scaled(vectors.row(i / parts), 1, each.row(i));
    return vectors;
  }
};

}  // namespace

MeanPath spectral_path(Lanczos::Functions functions, const ForecastOptions& options, double weight,
                       const std::function<double(double)>& rate_at) {
  const std::vector<Index> steps = path_steps(options);
  const double ridge = options.weight_decay / weight;
  const Index parts = ridge > 0 ? 2 : 1;
  const Vector own = functions.weights(0, 0, parts);
  const Vector mixed = functions.weights(0, parts - 1, parts);
  const Vector pulled = functions.weights(parts - 1, parts - 1, parts);
  Vector nodes = functions.nodes();
  for (double& node : nodes) node = std::max(node, kLeastEigenvalue * ridge);
  nodes.push_back(0);
  const double top_band = functions.top_eigenvalue() / kBandFactor;

  MeanPath path;
  Matrix sums(std::ssize(steps), std::ssize(nodes));
  std::vector<Response> responses(nodes.size());
  const RateSchedule schedule(options);
  for (const auto [i, step] : std::views::enumerate(steps)) {
    if (i > 0) {
      const double share =
          schedule.mean_share(static_cast<double>(steps[i - 1]), static_cast<double>(step));
      const Dynamics dynamics{weight * rate_at(share), options.momentum};
      for (const auto [k, node] : std::views::enumerate(nodes)) {
        dynamics.advance(node + ridge, step - steps[i - 1], responses[k]);
        sums(i, k) = responses[k].sum;
      }
    }
    double energy = 0;
    double top_energy = 0;
    for (Index k = 0; k < std::ssize(own); ++k) {
      const double left = 1 - nodes[k] * sums(i, k);
      const double undone = ridge * sums(i, k);
      const double part =
          square(left) * own[k] + undone * (2 * left * mixed[k] + undone * pulled[k]);
      energy += part;
      if (nodes[k] >= top_band) top_energy += part;
    }
    path.points.push_back({step, std::sqrt(std::max(energy, 0.0))});
    path.top_energy.push_back(std::max(top_energy, 0.0));
    path.decayed.push_back(ridge * responses.back().sum);
  }
  const auto kept =
      std::make_shared<Responses>(std::move(functions), ridge, std::move(nodes), std::move(sums));
  path.coefficients = [kept](Index first, Index count) { return kept->coefficients(first, count); };
  return path;
}

}  // namespace tangentia
