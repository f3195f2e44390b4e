
#include "workflow/digits.hpp"
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

constexpr Index kDefaultFrequency = 30;
// The top eigenvalue is sought among at least this many frequencies.
constexpr Index kLeastFrequency = 64;
constexpr int kDoubleDigits = 16;

// Basri et al.'s ways of stating an eigenvalue, as multiples of ours.
struct Convention {
  std::string heading;
  std::string key;
  Wide factor;
  Wide factor_at_zero;
};

std::vector<Convention> basri_conventions(Index dimension) {
  const Wide area = sphere_area(dimension);
  std::vector<Convention> conventions{{"convolution (6)", "convolution", area, area}};
  const Wide printed = area / static_cast<double>(dimension - 1);
  if (dimension == 2) conventions.push_back({"(12), (13)", "printed", 2, 1});
  if (dimension % 2 == 1) conventions.push_back({"(17), (18)", "printed", printed, printed});
  return conventions;
}

// All of the first rows, and then pairs that thin out.
bool is_listed(Index k, Index last) {
  Index leading = k / 2 * 2;
  while (leading >= 10 && leading % 10 == 0) leading /= 10;
  return last <= 100 || k <= 20 || k + 1 >= last || leading == 1 || leading == 2 || leading == 5;
}

struct SphereSpectrumResult {
  SphereSpectrum values;
  Index dimension = 0;
  double learning_rate = 0;
  double max_learning_rate = 0;
  double tolerance = 0;
  double seconds = 0;
  std::vector<Convention> conventions{};

  [[nodiscard]] std::optional<Wide> steps(const SphereEigenvalue& e) const {
    return e.is_resolved() ? steps_to_shrink(e.value, learning_rate, tolerance) : std::nullopt;
  }
};

SphereEigenvalue restated(const SphereEigenvalue& e, Index k, const Convention& convention) {
  const Wide factor = k == 0 ? convention.factor_at_zero : convention.factor;
  return {e.value * factor, e.error * factor};
}

Record decimal_record(const SphereEigenvalue& e) {
  const auto [mantissa, exponent] = backed(e.value, e.error, kDoubleDigits).number;
  if (!e.is_resolved()) return {{"mantissa", {}}, {"exponent", {}}};
  return {{"mantissa", mantissa}, {"exponent", exponent}};
}

double log10_error(const SphereEigenvalue& e) {
  return (e.is_resolved() ? e.error : e.error + e.value.abs()).log10();
}

Table eigenvalue_rows(const SphereSpectrumResult& result) {
  return tabulate(std::views::iota(0Z, std::ssize(result.values)), [&](Index k) {
    const SphereEigenvalue& e = result.values[k];
    const std::optional<Wide> steps = result.steps(e);
    const Record number = decimal_record(e);
    Record row{{"k", k},
               {"mantissa", number["mantissa"]},
               {"exponent", number["exponent"]},
               {"log10_error", log10_error(e)},
               {"log10_multiplicity", e.multiplicity.log10()},
               {"steps", steps_count(steps, e)},
               {"log10_steps", steps && *steps > 0 ? Value(steps->log10()) : Value()}};
    for (const Convention& convention : result.conventions)
      row.set(convention.key,
              e.is_resolved() ? decimal_record(restated(e, k, convention)) : Value());
    return row;
  });
}

template <class Get>
auto for_each_frequency(Get get) {
  return [get](const SphereSpectrumResult& result) {
    return result.values | std::views::transform(get) | std::ranges::to<std::vector>();
  };
}

const FieldTable<SphereSpectrumResult>& sphere_spectrum_fields() {
  using R = SphereSpectrumResult;
  using E = const SphereEigenvalue&;
  using enum Shown;
  static const FieldTable<R> fields{
      {"decay_exponent", [](R& r) { return decay_exponent(r.values); }, "The p of a fall as k^-p"},
      {"dimension", &R::dimension, "Of the space around the sphere"},
      {"learning_rate", &R::learning_rate, "That of the steps"},
      {"max_learning_rate", &R::max_learning_rate, "Rates below it are stable"},
      {"tolerance", &R::tolerance, "That of the steps"},
      {"seconds", &R::seconds, "The time taken"},
      {"eigenvalues", eigenvalue_rows, "A row for each frequency", as_json},
      {"table", eigenvalue_rows, "A row for each frequency, with its steps", as_array},
      {"eigenvalues",
       for_each_frequency([](E e) { return e.is_resolved() ? e.value.to_double() : NAN; }),
       "From frequency 0 on; NaN where one cannot be told from zero", as_array},
      {"mantissa",
       for_each_frequency([](E e) { return e.is_resolved() ? e.value.decimal().mantissa : NAN; }),
       "mantissa * 10**exponent holds also where an eigenvalue underflows", as_array},
      {"exponent", for_each_frequency([](E e) -> Index { return e.value.decimal().exponent; }),
       "Its power of ten", as_array},
      {"log10_error", for_each_frequency(log10_error), "Of each eigenvalue", as_array},
      {"log10_multiplicity", for_each_frequency([](E e) { return e.multiplicity.log10(); }),
       "Of each frequency", as_array}};
  return fields;
}

SphereSpectrum eigenvalues_up_to(Index last, const Request& request, const Sphere& sphere,
                                 const Formula& formula, Answer& answer) {
  if (formula.of_cosine) {
    request.net.refuse_beside("--formula");
    request.given.refuse_any({"kernel", "normalize", "ridge"}, "cannot go with --formula");
    answer.notes.push_back(std::format("Kernel: {}, by quadrature.", formula.text));
    return sphere_spectrum(formula.of_cosine, sphere.dimension, last);
  }
  answer.notes.push_back(request.net.note());
  KernelOptions kernel = kernel_options(request);
  if (!request.given.has("kernel")) kernel.kind = KernelKind::ntk;
  return sphere_spectrum(request.net.network, sphere, last, kernel);
}

void describe_shape(const SphereSpectrum& spectrum, Answer& answer) {
  const std::optional<double> exponent = decay_exponent(spectrum);
  if (exponent) {
    answer.lines.push_back(
        std::format("At the highest frequencies resolved, they fall as k^{:.4g}.", -*exponent));
    answer.headlines.emplace_back(std::format("k^{:.3g}", -*exponent),
                                  "is how the eigenvalues fall");
  }
  const auto say_of = [&](std::format_string<const std::string&> words, const auto& holds) {
    const std::string found =
        listed_positions(std::ssize(spectrum), [&](Index k) { return holds(spectrum[k]); });
    if (!found.empty()) answer.lines.push_back(std::format(words, found));
  };
  say_of("The eigenvalue is exactly zero at k = {}: these frequencies are never learned.",
         [](const SphereEigenvalue& e) { return e.error == 0; });
  say_of("The eigenvalue is negative at k = {}, so this is no kernel, and descent on it diverges.",
         [](const SphereEigenvalue& e) { return e.is_resolved() && e.value < 0; });
  say_of("At k = {} it cannot be told from zero, and only a bound is given.",
         [](const SphereEigenvalue& e) { return !e.is_resolved(); });
}

TextTable eigenvalue_table(const SphereSpectrumResult& result) {
  TextTable table{{"k", "eigenvalue", "multiplicity", "steps"}};
  for (const Convention& convention : result.conventions) table[0].push_back(convention.heading);
  for (const auto& [k, e] : std::views::enumerate(result.values)) {
    if (!is_listed(k, std::ssize(result.values) - 1)) continue;
    table.push_back({std::to_string(k), shown(e, 8), shown_count(e.multiplicity),
                     shown_steps(result.steps(e), e)});
    for (const Convention& convention : result.conventions)
      table.back().push_back(shown(restated(e, k, convention), 8));
  }
  return table;
}

}  // namespace

Interface sphere_spectrum_interface() {
  return Interface(
      kernel_table() +
          under("Spectrum of a --sphere without --samples",
                {{"max_frequency", Type::count, "The highest that is listed [30]"},
                 {"convention",
                  Type::choice,
                  "Add the values of Basri et al.'s equations",
                  {"basri"}},
                 {"learning_rate", Type::real, "For the steps [half the stable limit]"},
                 {"tolerance", Type::real, "For the steps [0.05]"}}),
      sphere_spectrum_fields());
}

Answer run_sphere_spectrum(const Request& request, const Sphere& sphere, const Formula& formula) {
  const Given& given = request.given;
  Answer answer;
  const Index last = given.get<Index>("max_frequency").value_or(kDefaultFrequency);
  if (last < 0) refuse("--max-frequency cannot be negative");
  const Stopwatch stopwatch;
  SphereSpectrumResult result{
      eigenvalues_up_to(std::max(last, kLeastFrequency), request, sphere, formula, answer),
      sphere.dimension};
  result.seconds = stopwatch.seconds();
  SphereSpectrum& spectrum = result.values;
  const auto top = std::ranges::max_element(spectrum, {}, &SphereEigenvalue::value);
  if (!top->is_resolved() || top->value <= 0) refuse("the kernel has no positive eigenvalue");
  const double limit = result.max_learning_rate = 2 / top->value.to_double();
  result.learning_rate = given.get<double>("learning_rate").value_or(limit / 2);
  result.tolerance = given.get<double>("tolerance").value_or(ForecastOptions().tolerance);
  answer.lines.push_back(std::format(
      "The largest eigenvalue is {:.7g}, at k = {}; learning rates below {:.6g} are stable.",
      top->value.to_double(), top - spectrum.begin(), limit));
  answer.headlines = {{std::format("{:.4g}", top->value.to_double()), "largest eigenvalue"},
                      {std::format("{:.4g}", limit), "stable limit of the learning rate"}};
  spectrum.resize(last + 1);
  describe_shape(spectrum, answer);

  if (given.has("convention")) result.conventions = basri_conventions(sphere.dimension);
  answer.tables.push_back(eigenvalue_table(result));
  answer.charts.push_back(spectrum_chart(spectrum));
  answer.notes.push_back(
      std::format("Infinite width, and uniform points on the unit sphere in R^{}; steps to {:g} at "
                  "the learning rate {:.6g}, half-mse loss.",
                  sphere.dimension, result.tolerance, result.learning_rate));
  if (request.is_command && std::ssize(answer.tables[0]) <= last + 1)
    answer.notes.emplace_back("--json lists every frequency.");
  if (given.has("convention")) {
    answer.notes.emplace_back(
        "Basri et al. print (12) and (17) for --net two-layer --bias none, and (13) and (18) for "
        "--bias homogeneous.");
  }
  add_fields(sphere_spectrum_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
