#include "io/formula.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <mutex>
#include <numbers>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/words.hpp"
#include "io/text.hpp"
#include "tangentia/harmonics.hpp"

namespace tangentia::io {
namespace {

// muparser's callbacks carry no data of their own, and its parsers share a locale.
std::mutex parser_mutex;
std::span<const double> current_point;

double zonal_here(double degree) {
  if (!(degree >= 0 && degree <= kMaxFrequency) || degree != std::floor(degree)) {
    refuse("zonal takes a whole degree from 0 to {}, not {}", kMaxFrequency, degree);
  }
  return zonal(std::ssize(current_point), static_cast<Index>(degree), current_point[0]);
}

bool assigns(const std::string& formula) {
  for (const auto [before, letter, after] : std::views::adjacent<3>(" " + formula + " ")) {
    if (letter == '=' && after != '=' && !std::string_view("<>=!").contains(before)) return true;
  }
  return false;
}

// Within parentheses, a comma parts a function's arguments, or is an error of its own.
bool has_decimal_comma(const std::string& formula) {
  int depth = 0;
  for (const auto [before, letter, after] : std::views::adjacent<3>(" " + formula + " ")) {
    depth += (letter == '(') - (letter == ')');
    if (depth == 0 && letter == ',' && is_digit(before) && is_digit(after)) return true;
  }
  return false;
}

// Calls use(parser), and words its errors. `known` lists the variables.
template <class Use>
auto with_parser(const std::string& formula, std::string_view known, const Use& use) {
  const std::scoped_lock lock(parser_mutex);
  if (assigns(formula)) {
    refuse("the formula {} has a single '='; give its right side alone, or compare with ==",
           quote(formula));
  }
  try {
    const auto parser = std::make_shared<mu::Parser>();
    parser->DefineConst("pi", std::numbers::pi);
    parser->DefineConst("e", std::numbers::e);
    parser->SetExpr(formula | std::views::split(std::string_view("**")) |
                    std::views::join_with('^') | std::ranges::to<std::string>());
    return use(parser);
  } catch (const mu::ParserError& error) {
    refuse("the formula {} cannot be read: {}\n  It may use {}; products need a *.", quote(formula),
           error.GetMsg(), known);
  }
}

// The values of the formula's comma-separated parts. `place` says where they were taken.
template <class Place>
std::span<const double> results(const mu::Parser& parser, const std::string& formula,
                                const Place& place) {
  int count = 0;
  const double* first = parser.Eval(count);
  for (const double value : std::span(first, count)) {
    if (!std::isfinite(value)) refuse("the formula {} gives {}{}", quote(formula), value, place());
  }
  return {first, static_cast<std::size_t>(count)};
}

}  // namespace

double evaluate_constant(const std::string& formula) {
  return with_parser(formula, "pi", [&](const auto& parser) {
    return results(*parser, formula, [] { return ""; }).back();
  });
}

std::function<double(double)> function_of_cosine(const std::string& formula) {
  return with_parser(formula, "t, theta and pi", [&](const auto& parser) {
    const auto point = std::make_shared<std::pair<double, double>>();
    parser->DefineVar("t", &point->first);
    parser->DefineVar("theta", &point->second);
    int count = 0;
    parser->Eval(count);
    if (count > 1)
      refuse("the formula {} has a comma; write decimals with a point", quote(formula));
    return [parser, point, formula](double t) {
      *point = {t, std::acos(t)};
      return results(*parser, formula, [t] { return std::format(" at t = {:.6g}", t); }).back();
    };
  });
}

Matrix evaluate_on_sphere(const std::string& formula, MatrixView x, std::optional<Index> k) {
  const std::string known =
      std::format("theta, x1 to x{}, zonal(degree){} and pi", x.cols(), k ? ", k" : "");
  return with_parser(formula, known, [&](const auto& shared) {
    if (has_decimal_comma(formula)) {
      refuse(
          "the formula {} has a comma between digits; write decimals with a point, and put a "
          "space after a comma that separates outputs",
          quote(formula));
    }
    mu::Parser& parser = *shared;
    Vector point(x.cols());
    double theta = 0;
    current_point = point;
    parser.DefineVar("theta", &theta);
    for (Index j = 0; j < x.cols(); ++j) parser.DefineVar(std::format("x{}", j + 1), &point[j]);
    if (k) parser.DefineConst("k", static_cast<double>(*k));
    parser.DefineFun("zonal", zonal_here, /*a_bAllowOpt=*/false);

    Matrix y;
    for (Index i = 0; i < x.rows(); ++i) {
      std::ranges::copy(x.row(i), point.begin());
      theta = std::atan2(x.cols() == 2 ? point[1] : norm(x.row(i).subspan(1)), point[0]);
      const auto values =
          results(parser, formula, [&] { return std::format(" at theta = {:.6g}", theta); });
      if (i == 0) y = Matrix(x.rows(), std::ssize(values));
      std::ranges::copy(values, y.row(i).begin());
    }
    return y;
  });
}

}  // namespace tangentia::io
