#include "sphere_spectrum.hpp"

#include <format>

#include "io/formula.hpp"
#include "problem.hpp"
#include "tangentia/names.hpp"
#include "terminal.hpp"

namespace tangentia::cli {
namespace {

constexpr Index kDefaultFrequency = 30;
// The top eigenvalue is sought among at least this many frequencies.
constexpr Index kLeastFrequency = 64;
constexpr int kDoubleDigits = 16;

// Rounded to the digits that the error leaves.
struct Backed {
  Wide::Decimal number;
  int digits;
};

Backed backed(Wide value, Wide error, int most_digits) {
  Backed result{value.decimal(), most_digits};
  auto& [mantissa, exponent] = result.number;
  if (error > 0) {
    result.digits =
        static_cast<int>(std::clamp<Index>(exponent - error.decimal().exponent, 1, most_digits));
  }
  const double unit = std::pow(10.0, result.digits - 1);
  mantissa = std::round(mantissa * unit) / unit;
  if (std::abs(mantissa) >= 10) {
    mantissa /= 10;
    ++exponent;
  }
  return result;
}

std::string shown(const Backed& value) {
  return std::format("{:.{}f}e{:+03}", value.number.mantissa, value.digits - 1,
                     value.number.exponent);
}

Json decimal_json(Wide::Decimal number) {
  return {{"mantissa", number.mantissa}, {"exponent", number.exponent}};
}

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

SphereSpectrum compute(const Options& options, Index last, Answer& answer) {
  const Index dimension = options.data.sphere.dimension.value_or(2);
  if (!options.kernel_formula.empty()) {
    refuse_network_flags(options, "--formula");
    refuse_flags(options, {"--kernel", "--normalize", "--ridge"}, "cannot go with --formula");
    answer.notes.push_back(std::format("Kernel: {}, by quadrature.", options.kernel_formula));
    return sphere_spectrum(io::function_of_cosine(options.kernel_formula), dimension, last);
  }
  const DescribedNetwork described = make_network(options.network);
  answer.notes.push_back(network_note(described));
  KernelOptions kernel = options.kernel;
  if (!options.given.contains("--kernel")) kernel.kind = KernelKind::ntk;
  return sphere_spectrum(described.network, {dimension, 1, options.data.sphere.rotate.value_or(0)},
                         last, kernel);
}

void describe_shape(const SphereSpectrum& spectrum, Answer& answer) {
  const std::optional<double> exponent = decay_exponent(spectrum);
  answer.json["decay_exponent"] = or_null(exponent);
  if (exponent)
    answer.lines.push_back(
        std::format("At the highest frequencies resolved, they fall as k^{:.4g}.", -*exponent));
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

}  // namespace

std::string shown(const SphereEigenvalue& eigenvalue, int most_digits) {
  if (eigenvalue.error == 0) return "0";
  if (eigenvalue.is_resolved())
    return shown(backed(eigenvalue.value, eigenvalue.error, most_digits));
  return "<" + shown(backed((eigenvalue.value.abs() + eigenvalue.error) * 1.5, 0, 1));
}

std::string shown_count(Wide count) {
  return count < 1e12 ? io::with_commas(std::llround(count.to_double()))
                      : shown(backed(count, 0, 3));
}

Json count_json(const std::optional<Wide>& count) {
  if (!count || *count > 1e300) return {};
  return *count < 1e15 ? Json(std::llround(count->to_double())) : Json(count->to_double());
}

std::string shown_steps(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue) {
  if (steps) return shown_count(*steps);
  if (eigenvalue.value == 0 && eigenvalue.is_resolved()) return "never";
  return eigenvalue.is_resolved() ? "unstable" : "unknown";
}

Answer sphere_spectrum_answer(const Options& options) {
  Answer answer;
  const Index dimension = options.data.sphere.dimension.value_or(2);
  const Index last = options.max_frequency.value_or(kDefaultFrequency);
  const Stopwatch stopwatch;
  SphereSpectrum spectrum = compute(options, std::max(last, kLeastFrequency), answer);
  const double seconds = stopwatch.seconds();
  const auto top = std::ranges::max_element(spectrum, {}, &SphereEigenvalue::value);
  if (!top->is_resolved() || top->value <= 0) io::refuse("the kernel has no positive eigenvalue");
  const double limit = 2 / top->value.to_double();
  const double rate = options.learning.learning_rate.value_or(limit / 2);
  const double tolerance = options.learning.tolerance.value_or(ForecastOptions().tolerance);
  answer.lines.push_back(std::format(
      "The largest eigenvalue is {:.7g}, at k = {}; learning rates below {:.6g} are stable.",
      top->value.to_double(), top - spectrum.begin(), limit));
  spectrum.resize(last + 1);
  describe_shape(spectrum, answer);

  const std::vector<Convention> conventions =
      options.basri_convention ? basri_conventions(dimension) : std::vector<Convention>{};
  TextTable table{{"k", "eigenvalue", "multiplicity", "steps"}};
  for (const Convention& convention : conventions) table.headings.push_back(convention.heading);
  Json values = Json::array();
  for (Index k = 0; k <= last; ++k) {
    const SphereEigenvalue& eigenvalue = spectrum[k];
    const bool resolved = eigenvalue.is_resolved();
    const auto steps = resolved ? steps_to_shrink(eigenvalue.value, rate, tolerance) : std::nullopt;
    const Wide::Decimal number = backed(eigenvalue.value, eigenvalue.error, kDoubleDigits).number;
    Json& json = values.emplace_back(Json::object());
    json["k"] = k;
    json["mantissa"] = resolved ? Json(number.mantissa) : Json();
    json["exponent"] = resolved ? Json(number.exponent) : Json();
    json["log10_error"] =
        eigenvalue.error > 0
            ? Json(
                  (resolved ? eigenvalue.error : eigenvalue.error + eigenvalue.value.abs()).log10())
            : Json();
    json["log10_multiplicity"] = eigenvalue.multiplicity.log10();
    json["steps"] = count_json(steps);
    json["log10_steps"] = steps && *steps > 0 ? Json(steps->log10()) : Json();
    const bool listed = is_listed(k, last);
    if (listed) {
      table.rows.push_back({std::to_string(k), shown(eigenvalue, 8),
                            shown_count(eigenvalue.multiplicity), shown_steps(steps, eigenvalue)});
    }
    for (const Convention& convention : conventions) {
      const Wide factor = k == 0 ? convention.factor_at_zero : convention.factor;
      const SphereEigenvalue scaled{eigenvalue.value * factor, eigenvalue.error * factor};
      json[convention.key] =
          resolved ? decimal_json(backed(scaled.value, scaled.error, kDoubleDigits).number)
                   : Json();
      if (listed) table.rows.back().push_back(shown(scaled, 8));
    }
  }
  answer.tables.push_back(table);
  answer.charts.push_back(spectrum_chart(spectrum));
  answer.notes.push_back(
      std::format("Infinite width, and uniform points on the unit sphere in R^{}; steps to {:g} at "
                  "the learning rate "
                  "{:.6g}, half-mse loss.",
                  dimension, tolerance, rate));
  if (std::ssize(table.rows) <= last) answer.notes.emplace_back("--json lists every frequency.");
  if (options.basri_convention) {
    answer.notes.emplace_back(
        "Basri et al. print (12) and (17) for --net two-layer --bias none, and (13) and (18) for "
        "--bias homogeneous.");
  }
  answer.json.update({{"dimension", dimension},
                      {"learning_rate", rate},
                      {"max_learning_rate", limit},
                      {"tolerance", tolerance},
                      {"seconds", seconds}});
  answer.json["eigenvalues"] = std::move(values);
  return answer;
}

}  // namespace tangentia::cli
