#pragma once

#include <memory>

#include "kernel/tiled/tiles.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {

constexpr double bytes_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// In the time that a byte comes from memory, two cores multiply this often.
inline constexpr double kByteCost = 6;

/// The spectral norm of independent errors of ε √(G_ii G_jj), at most.
double rounding_of(const Vector& diagonal, double entry_error);

/// What every kind of kernel is made from.
struct Binding {
  const Network& network;
  MatrixView x;
  MatrixView test_x;  ///< x again, if there are no test points.
  KernelOptions options;
};

/// A kernel whose matrices are computed tile by tile from its points. A kind of kernel gives the
/// last group of functions.
class TiledSystem : public TangentSystem {
 public:
  explicit TiledSystem(const Binding& binding) : binding_(binding) {}

  [[nodiscard]] const Network& network() const { return binding_.network; }
  [[nodiscard]] const KernelOptions& options() const { return binding_.options; }
  [[nodiscard]] MatrixView x(Points which = Points::training) const {
    return which == Points::training ? binding_.x : binding_.test_x;
  }
  /// K(x_i, other_j), without the ridge.
  [[nodiscard]] virtual Matrix between(MatrixView x, MatrixView other,
                                       const Execution& execution) const;
  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> points(MatrixView x, int threads) const {
    return prepare(x, threads, T{});
  }

  [[nodiscard]] Index count(Points which) const override { return x(which).rows(); }
  [[nodiscard]] Index rows_per_point() const override { return 1; }
  [[nodiscard]] double ridge() const override { return options().ridge; }
  [[nodiscard]] double resolution(MatrixView /*entries*/) const override { return kEntryRounding; }
  [[nodiscard]] PlannedGram gram(Precision precision, SolverMemory solver,
                                 const Execution& execution) const override;
  [[nodiscard]] CrossProducts cross(Precision precision, const Execution& execution) const override;
  [[nodiscard]] Matrix entries(const Execution& execution) const override;
  [[nodiscard]] Matrix rows(Points which, std::span<const Index> points,
                            const Execution& execution) const override {
    return between(select_rows(x(which), points), x(), execution);
  }
  [[nodiscard]] Precision precision_for(std::optional<Precision> wanted,
                                        double accuracy) const override;
  [[nodiscard]] double working_bytes(Precision precision) const override;
  [[nodiscard]] double cross_bytes(Precision precision, int threads) const override;

  /// What `points` takes for so many.
  [[nodiscard]] virtual double bytes(Index points, Precision precision) const = 0;
  /// About the operations that one entry takes.
  [[nodiscard]] virtual double entry_cost() const = 0;
  /// Whether float32 has the range for this kernel on these points.
  [[nodiscard]] virtual bool fits_float32(Points which) const = 0;
  /// So many training points are prepared at once for cross products.
  [[nodiscard]] virtual Index training_block() const {
    return std::max<Index>(1, 32 * simd::kTile / rows_per_point());
  }

 protected:
  [[nodiscard]] virtual std::unique_ptr<KernelPoints<float>> prepare(MatrixView x, int threads,
                                                                     float tag) const = 0;
  [[nodiscard]] virtual std::unique_ptr<KernelPoints<double>> prepare(MatrixView x, int threads,
                                                                      double tag) const = 0;

  /// The bytes beside `fixed` ones. It refuses if the solver's least does not fit.
  [[nodiscard]] double room_beside(double fixed, SolverMemory solver,
                                   const Execution& execution) const;

 private:
  Binding binding_;
};

/// Gives both precisions of `prepare` from a kind's own template, `make<T>`.
template <class Kind, class Base>
class BothPrecisions : public Base {
  friend Kind;
  explicit BothPrecisions(const Binding& binding) : Base(binding) {}

 protected:
  [[nodiscard]] std::unique_ptr<KernelPoints<float>> prepare(MatrixView x, int threads,
                                                             float /*tag*/) const override {
    return static_cast<const Kind&>(*this).template make<float>(x, threads);
  }
  [[nodiscard]] std::unique_ptr<KernelPoints<double>> prepare(MatrixView x, int threads,
                                                              double /*tag*/) const override {
    return static_cast<const Kind&>(*this).template make<double>(x, threads);
  }
};

}  // namespace tangentia
