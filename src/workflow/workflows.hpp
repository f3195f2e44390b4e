#pragma once

#include "tangentia/reproduce.hpp"
#include "workflow/fields.hpp"

// One function for each command: data and options in, and the answer out, with its words, its
// fields and its charts. Both front ends call nothing else.

namespace tangentia::workflow {

Interface forecast_interface();
Interface real_interface();  ///< Of a forecast's `real`.
Answer run_forecast(const Request& request);
/// For infinitely many points, with the problem's `target`. `data` describes them.
Answer run_sphere_forecast(const Request& request, const Sphere& sphere, const std::string& data);

Interface predict_interface();
Answer run_predict(const Request& request);

Interface tune_interface();
/// The options that `tune` takes lists of.
const OptionTable& tunable_table();
Interface candidate_interface();
/// Among the candidates, it has a label for each of the problem's `rivals`.
inline constexpr std::string_view kRivals = "model";
/// `candidates` has a `List` of values for each of some settings of the network. Of `request.net`,
/// only the other settings are used.
Answer run_tune(const Request& request, const Record& candidates);

Interface learning_curve_interface();
Answer run_learning_curve(const Request& request);
/// For uniform points, with the problem's `target` and noise of that std. `data` describes them.
Answer run_sphere_learning_curve(const Request& request, const Sphere& sphere, double noise,
                                 const std::string& data);

Interface train_interface();
Answer run_train(const Request& request);

Interface sweep_interface();
/// `progress` brings the finished runs, and is told of new ones. `data` describes what is drawn.
Answer run_sweep(const Request& request, const SweepData& draw, const std::string& data,
                 SweepOptions progress = {});

Interface spectrum_interface();
Answer run_spectrum(const Request& request);

/// A user's own kernel on the sphere.
struct Formula {
  std::function<double(double)> of_cosine;
  std::string text;
};
Interface sphere_spectrum_interface();
Answer run_sphere_spectrum(const Request& request, const Sphere& sphere, const Formula& formula);

Interface bounds_interface();
/// `degree` is the default of that option.
Answer run_bounds(const Request& request, Index degree = BoundsOptions().degree);

Interface balance_interface();
Answer run_balance(const Request& request, std::span<const Term> terms);

Interface kernel_interface();
/// K(test, x) if there are test points, and else the Gram matrix.
Matrix kernel_matrix(const Request& request);
/// The same as the array "matrix", described as if it were written to `file`.
Answer run_kernel(const Request& request, const std::string& file);

Interface reproduce_interface();
/// `id` may be "all". `sources` brings the images and the work that was kept. Each figure goes to
/// `on_figure` with its caption as soon as it is done.
Answer run_reproduce(const Request& request, const std::string& id, ReproduceOptions sources,
                     const std::function<void(const Figure&, const std::string&)>& on_figure = {});

}  // namespace tangentia::workflow
