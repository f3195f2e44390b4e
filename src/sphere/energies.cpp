#include "sphere/energies.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia {

FrequencySplit to_shares(Energies energies, bool sampled, bool complete) {
  // A smaller share is the rounding of the function's values.
  constexpr double kNegligible = 1e-24;
  auto [values, errors, total, outputs] = std::move(energies);
  require(total > 1e-280 && total < 1e280, "the target's mean square is ", total,
          ", so it has no frequencies to tell apart");
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k] <= std::max(kNegligible * total, (sampled ? 3 : 1) * errors[k])) values[k] = 0;
  }
  const double sum = std::reduce(values.begin(), values.end());
  total = complete && sum > 0 ? sum : std::max(total, sum);
  scale(values, 1 / total);
  scale(errors, 1 / total);
  return {std::move(values), std::move(errors), 1 - sum / total, total, outputs, sampled};
}

}  // namespace tangentia
