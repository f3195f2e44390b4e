#include "core/require.hpp"
#include "figures/lab.hpp"

namespace tangentia {
namespace {

struct Entry {
  const char* id;
  const char* title;
  void (*run)(Lab&);
};

constexpr Entry kEntries[] = {
    {"basri-1a", "Noisy labels are learned last", noisy_labels},
    {"basri-1b", "A gap is filled by a low frequency", gap_filling},
    {"basri-2", "The lower of two waves is learned first", two_waves},
    {"basri-3", "Without a bias, odd frequencies cannot be represented", odd_frequency},
    {"basri-4", "Eigenvectors on the circle, without a bias", eigenvectors_without_bias},
    {"basri-5", "Eigenvectors on the circle, with a bias", eigenvectors_with_bias},
    {"basri-6a", "Circle, two layers, no bias", circle_without_bias},
    {"basri-6b", "Circle, two layers with a bias", circle_with_bias},
    {"basri-6c", "Circle, 5 hidden layers", circle_deep},
    {"basri-6d", "Circle, 10 residual layers", circle_residual},
    {"basri-7a", "Sphere, two layers, no bias", globe_without_bias},
    {"basri-7b", "Sphere, two layers with a bias", globe_with_bias},
    {"basri-7c", "Sphere, 10 residual layers", globe_residual},
    {"basri-7d", "Decay of the eigenvalues against the dimension", decay_by_dimension},
    {"basri-8", "Classification on the circle", circle_classes},
    {"basri-density", "Dense regions are learned first", uneven_density},
    {"su-yang-1a", "The smallest eigenvalue against n", smallest_eigenvalues},
    {"su-yang-1b", "The spectrum of G/n and of the operator", plateaus},
    {"su-yang-2a", "Eigenvalues with a Gaussian bias", gaussian_bias_spectra},
    {"su-yang-2b", "Linear and quadratic targets", polynomial_targets},
    {"su-yang-3", "The inverse root of the smallest eigenvalue of nH", inverse_root_eigenvalues},
};

}  // namespace

std::vector<Experiment> experiments() {
  std::vector<Experiment> list;
  for (const Entry& entry : kEntries) list.push_back({entry.id, entry.title});
  return list;
}

Figure reproduce(const std::string& id, const ReproduceOptions& options,
                 const Execution& execution) {
  for (const Entry& entry : kEntries) {
    if (id != entry.id) continue;
    Lab lab(options, execution);
    lab.figure = {entry.id, entry.title};
    entry.run(lab);
    if (lab.is_tiny())
      lab.figure.reduction = "a tiny run, which shows only that the experiment works";
    return std::move(lab.figure);
  }
  reject("there is no experiment '", id,
         "'; they are named basri-1a to basri-8, basri-density, and su-yang-1a to su-yang-3");
}

}  // namespace tangentia
