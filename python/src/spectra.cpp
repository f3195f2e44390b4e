#include "binding.hpp"

namespace tangentia::python {
namespace {

nb::dict spectrum_points(const Net& net, const Array& x, const nb::dict& given) {
  Keywords keywords(given);
  SpectrumOptions options{.kernel = kernel_options(net, keywords)};
  if (!net.network.weights.empty())
    options.kernel.outputs = net.network.weights.back().weights.rows();
  keywords.take("top", options.top);
  keywords.take("dense_limit", options.dense_limit);
  Spectrum result = Call(keywords)([&](const Execution& execution) {
    return spectrum(net.network, view(x), options, execution);
  });
  return dictionary(
      {{"eigenvalues", to_numpy(result.leading.values)},
       {"multiplicities", to_numpy(result.multiplicities)},
       {"cuts_multiplicity", result.cuts_multiplicity()},
       {"last_multiplicity_cut", result.last_multiplicity_cut},
       {"converged", result.leading.converged},
       {"errors", to_numpy(result.leading.residuals)},
       {"eigenvectors", to_numpy(std::move(result.leading.vectors)).attr("T")},
       {"smallest_eigenvalue", result.smallest},
       {"_charts", lazy_charts([chart = spectrum_chart(result)] { return std::vector{chart}; })}});
}

nb::dict spectrum_sphere(const Net& net, const nb::object& function, Index dimension,
                         Index max_frequency, const nb::dict& given) {
  Keywords keywords(given);
  const KernelOptions options = kernel_options({}, keywords);
  Call call(keywords);
  // A Python function is called for each node, so the GIL is kept for it.
  const SphereSpectrum values =
      function.is_none() ? call([&](const Execution& /*execution*/) {
        return sphere_spectrum(net.network, {dimension}, max_frequency, options);
      })
                         : sphere_spectrum([&](double t) { return nb::cast<double>(function(t)); },
                                           dimension, max_frequency);
  using Value = SphereEigenvalue;
  return dictionary(
      {{"eigenvalues",
        column(values, [](const Value& e) { return e.is_resolved() ? e.value.to_double() : NAN; })},
       {"mantissa",
        column(values,
               [](const Value& e) { return e.is_resolved() ? e.value.decimal().mantissa : NAN; })},
       {"exponent", column(values, [](const Value& e) { return e.value.decimal().exponent; })},
       {"log10_error", column(values, [](const Value& e) { return e.error.log10(); })},
       {"log10_multiplicity",
        column(values, [](const Value& e) { return e.multiplicity.log10(); })},
       {"decay_exponent", decay_exponent(values)},
       {"_charts", lazy_charts([values] { return std::vector{spectrum_chart(values)}; })}});
}

nb::dict guarantee_fields(const Guarantee& guarantee, double initial_error) {
  return dictionary({{"samples", guarantee.samples},
                     {"rate", guarantee.rate},
                     {"floor", guarantee.floor},
                     {"steps", guarantee.steps},
                     {"min_width", guarantee.min_width},
                     {"forecast_error", guarantee.forecast},
                     {"vacuous", !(guarantee.floor < initial_error)}});
}

nb::dict bounds_points(const Net& net, const Array& x, const Array& y, const nb::dict& given) {
  Keywords keywords(given);
  BoundsOptions options;
  keywords.take("delta", options.delta);
  keywords.take("degree", options.degree);
  keywords.take("top", options.top);
  keywords.take("learning_rate", options.learning_rate);
  keywords.take("steps", options.steps);
  keywords.take("tolerance", options.tolerance);
  keywords.take("samples", options.samples);
  keywords.take("dense_limit", options.dense_limit);
  const bool has_degree = !keywords.find("degree").is_none();
  const Bounds result = Call(keywords)([&](const Execution& execution) {
    std::optional<SphereData> sphere =
        options.top ? std::nullopt : sphere_data_of(net.network, view(x), view(y));
    if (sphere && !sphere->target.uniform) sphere.reset();
    if (has_degree && !sphere)
      throw std::invalid_argument("degree needs uniform points on a sphere, and no top");
    return bounds(net.network, view(x), view(y), sphere, options, execution);
  });
  const auto fields = [&](const Guarantee& guarantee) {
    return guarantee_fields(guarantee, result.initial_error);
  };
  return dictionary(
      {{"proven", result.proven},
       {"min_samples", result.cut.min_samples(options.delta)},
       {"approximation_error", result.approximation_error},
       {"theorem_2",
        dictionary({{"bound", result.eigenvalue_bound}, {"measured", result.eigenvalue_distance}})},
       {"theorem_3", fields(result.theorem_3)},
       {"theorem_4", fields(result.theorem_4)},
       {"corollary_2", fields(result.corollary_2)},
       {"corollary_3",
        result.corollary_3
            ? nb::object(dictionary({{"at_min_samples", fields(result.corollary_3->least)},
                                     {"at_floor_0.1", fields(result.corollary_3->useful)}}))
            : nb::none()},
       {"equation_8", dictionary({{"smallest_eigenvalue", result.smallest_eigenvalue},
                                  {"steps", result.smallest_eigenvalue_steps},
                                  {"forecast_steps", result.forecast.steps_to_tolerance}})},
       {"basri_14", dictionary({{"from_data", result.generalization},
                                {"from_frequencies", result.generalization_by_frequency},
                                {"leave_one_out", result.leave_one_out},
                                {"mean_label", result.mean_label}})},
       {"_charts", lazy_charts([result] { return std::vector{bounds_chart(result)}; })}});
}

}  // namespace

void bind_spectra(nb::module_& module) {
  module.def("spectrum", spectrum_points);
  module.def("sphere_spectrum", spectrum_sphere, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg());
  module.def("bounds", bounds_points);
}

}  // namespace tangentia::python
