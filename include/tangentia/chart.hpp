#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tangentia/bounds.hpp"
#include "tangentia/learning_curve.hpp"
#include "tangentia/spectrum.hpp"
#include "tangentia/sweep.hpp"
#include "tangentia/terms.hpp"
#include "tangentia/tune.hpp"

// Results as descriptions of charts, which each front end draws in its own way. All text is plain.

namespace tangentia {

/// Okabe and Ito's colours, which stay distinct under colour blindness, then grey.
inline constexpr std::array<const char*, 8> kPalette{"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                                     "#E69F00", "#56B4E9", "#000000", "#8C8C8C"};
inline constexpr int kForecastColour = 0;
inline constexpr int kTrainedColour = 1;
inline constexpr int kGrey = 7;

enum class Mark { line, dashes, points, joined_points, bars };

struct Series {
  std::string label;  ///< Without one it stays out of the legend.
  Mark mark = Mark::line;
  int colour = 0;  ///< A position in the palette, cyclically.
  Vector x{};
  Vector y{};
  /// Empty, or for each point: a band about a line, or error bars on points.
  Vector low{};
  Vector high{};

  void add(double at, double value);
  void add(double at, double value, double error);
};

struct Axis {
  std::string label;
  bool log = false;  ///< Points that are not positive are then not drawn.
  std::optional<double> min{};
  std::optional<double> max{};
};

/// A vertical line.
struct Marker {
  std::string label;
  double x = 0;
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series{};
  std::vector<Marker> markers{};
  /// In place of series: one plane of values, or red, green and blue. Row 0 is at the top.
  std::vector<Matrix> image{};
  bool photograph = false;  ///< The image's values run from black at 0 to full brightness at 1.
};

[[nodiscard]] bool is_drawn(const Chart& chart, double x, double y);
/// The least and the greatest x or y that is drawn.
[[nodiscard]] std::pair<double, double> extent(const Chart& chart, Vector Series::* values);

/// The residual against the step. Either may be null.
[[nodiscard]] Chart curve_chart(const Forecast* forecast, const Training* training);
[[nodiscard]] Chart energy_chart(const Forecast& forecast);
/// The residual first, and then those that the forecast has numbers for: the loss, the accuracy,
/// the batch sizes or the energy.
[[nodiscard]] std::vector<Chart> forecast_charts(const Forecast& forecast);
/// The shares and the steps.
[[nodiscard]] std::vector<Chart> frequency_charts(std::span<const FrequencyForecast> frequencies,
                                                  const std::optional<Trust>& trust = std::nullopt);
/// Those that the run has readings for: accuracy, monitors, and components with these frequencies.
[[nodiscard]] std::vector<Chart> reading_charts(const Training& training,
                                                std::span<const Index> frequencies = {});
[[nodiscard]] Chart sweep_chart(const Sweep& sweep);
[[nodiscard]] Chart spectrum_chart(const Spectrum& spectrum);
[[nodiscard]] Chart spectrum_chart(const SphereSpectrum& spectrum);
/// The test curves of the first few candidates: their kernels', and their real networks'.
[[nodiscard]] Chart tuning_chart(std::span<const Candidate> ranked,
                                 std::span<const std::string> labels);
/// The first output against its target, on at most 2000 points.
[[nodiscard]] Chart prediction_chart(MatrixView outputs, MatrixView y);
/// `pixels` lists an image row by row, with a column for each channel.
[[nodiscard]] Chart image_chart(const std::string& title, MatrixView pixels, Index rows);
[[nodiscard]] Chart learning_curve_chart(const LearningCurve& curve);
/// The terms' curves, and their eigenvalues.
[[nodiscard]] std::vector<Chart> balance_charts(const Balance& balance);
/// The guarantees beside the forecast.
[[nodiscard]] Chart bounds_chart(const Bounds& bounds);
/// Averaged down to at most 256 rows and columns.
[[nodiscard]] Chart matrix_chart(MatrixView matrix);

/// The angle of each point on a circle, or its one coordinate. Empty for other points.
[[nodiscard]] Vector positions_of(MatrixView x);
/// The first output: its target at `positions`, and snapshots of the function at `probes`.
[[nodiscard]] Chart function_chart(const Vector& positions, MatrixView y, const Vector& probes,
                                   std::span<const Snapshot> snapshots, const std::string& axis);

}  // namespace tangentia
