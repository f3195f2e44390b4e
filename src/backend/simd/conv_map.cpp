#include "backend/simd/conv_map.hpp"

#include <algorithm>
#include <limits>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/conv_map.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/simd/dual-inl.hpp"

// A filter couples the pairs of positions (p, q) that have one displacement q - p, so each
// displacement is a small image of its own, which stays in the cache through all layers. The lanes
// of a vector are different column images, so no edge leaves one empty.

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Equal patches, as in a blank background, would get an angle of √ε from their rounding.
template <class T>
constexpr T kParallel = 8 * std::numeric_limits<T>::epsilon();

template <class T>
class Displacements {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr Index kLanes = hn::MaxLanes(D());

 public:
  explicit Displacements(const ConvMap<T>& job)
      : job_(job),
        pixels_(job.height * job.width),
        line_size_(job.width + job.filter_width),
        columns_(job.columns.cols() * kLanes),
        storage_((4 * pixels_ + 3 * line_size_) * kLanes, T{0}),
        in_{&storage_[0], &storage_[pixels_ * kLanes]},
        out_{&storage_[2 * pixels_ * kLanes], &storage_[3 * pixels_ * kLanes]},
        line_{&storage_[4 * pixels_ * kLanes], &storage_[(4 * pixels_ + line_size_) * kLanes]},
        sines_(&storage_[(4 * pixels_ + 2 * line_size_) * kLanes]) {}

  void run() {
    for (Index first = 0; first < job_.tile.cols(); first += kLanes) {
      const Index count = std::min(kLanes, job_.tile.cols() - first);
      for (Index k = 0; k < job_.columns.cols(); ++k) {
        for (Index lane = 0; lane < kLanes; ++lane)
          columns_[k * kLanes + lane] = job_.columns(first + std::min(lane, count - 1), k);
      }
      for (Index row = 0; row < job_.tile.rows(); ++row) {
        const std::array<double, kLanes> sums = entries(&job_.rows(row, 0));
        for (Index lane = 0; lane < count; ++lane)
          job_.tile(row, first + lane) = static_cast<T>(sums[lane] + job_.layers.back().bias);
      }
    }
  }

 private:
  // The covariance and the tangent kernel, for each pair.
  struct Pairs {
    T* values;
    T* tangents;
  };
  // One line of a plane, in the row image and in the column images.
  struct Line {
    const T* own;
    const T* others;

    [[nodiscard]] HWY_INLINE V first(Index x) const { return Set(D(), own[x]); }
    [[nodiscard]] HWY_INLINE V second(Index x) const { return Load(D(), others + x * kLanes); }
    [[nodiscard]] HWY_INLINE V product(Index x) const { return Mul(first(x), second(x)); }
  };

  std::array<double, kLanes> entries(const T* image) {
    std::array<double, kLanes> sums{};
    const Index most_down = job_.pooled ? job_.height - 1 : 0;
    const Index most_right = job_.pooled ? job_.width - 1 : 0;
    for (Index down = -most_down; down <= most_down; ++down) {
      for (Index right = -most_right; right <= most_right; ++right) {
        height_ = job_.height - std::abs(down);
        width_ = job_.width - std::abs(right);
        const Index corner = std::max<Index>(-down, 0) * job_.width + std::max<Index>(-right, 0);
        corner_ = {image + corner, &columns_[(corner + down * job_.width + right) * kLanes]};
        pass_layers();
        alignas(64) T parts[kLanes];
        Store(read_out(), D(), parts);
        for (Index lane = 0; lane < kLanes; ++lane) sums[lane] += parts[lane];
      }
    }
    return sums;
  }

  [[nodiscard]] HWY_INLINE Line line_of(Index plane, Index y) const {
    const Index offset = plane * pixels_ + y * job_.width;
    return {corner_.own + offset, corner_.others + offset * kLanes};
  }

  void pass_layers() {
    multiply_pixels();
    // The padding on the left is never written.
    const Index end = ((job_.filter_width - 1) / 2 + width_) * kLanes;
    for (T* line : {line_.values, line_.tangents})
      std::fill_n(line + end, job_.filter_width / 2 * kLanes, T{0});
    Index plane = job_.channels;
    for (const ConvLayer<T>& layer : job_.layers.first(job_.layers.size() - 1)) {
      if (plane == job_.channels) {
        activate<true>(layer, plane);
      } else {
        activate<false>(layer, plane);
      }
      if (layer.residual) add_skip(plane);
      std::swap(in_, out_);
      plane += planes_of(layer.residual);
    }
  }

  void multiply_pixels() const {
    const Index width = width_;
    for (Index y = 0; y < height_; ++y) {
      T* values = in_.values + y * width * kLanes;
      const Line first = line_of(0, y);
      for (Index x = 0; x < width; ++x) Store(first.product(x), D(), values + x * kLanes);
      for (Index channel = 1; channel < job_.channels; ++channel) {
        const Line line = line_of(channel, y);
        for (Index x = 0; x < width; ++x)
          Store(Add(line.product(x), Load(D(), values + x * kLanes)), D(), values + x * kLanes);
      }
    }
  }

  // Of so many vectors, `stride` values apart. The usual filter's loop is unrolled.
  template <int Count>
  static HWY_INLINE V sum_of(const T* first, Index count, Index stride) {
    V sum = Load(D(), first);
    for (Index i = 1; i < (Count > 0 ? Count : count); ++i)
      sum = Add(sum, Load(D(), first + i * stride));
    return sum;
  }

  // Sums the lines under the filter, into the middle of a padded line.
  HWY_INLINE void sum_lines(const T* pairs, Index y, T* line) const {
    const Index top = std::max<Index>(y - (job_.filter_height - 1) / 2, 0);
    const Index count = std::min(y + job_.filter_height / 2 + 1, height_) - top;
    const Index stride = width_ * kLanes;
    const T* first = pairs + top * stride;
    line += (job_.filter_width - 1) / 2 * kLanes;
    if (count == 3) {
      for (Index i = 0; i < stride; i += kLanes)
        Store(sum_of<3>(first + i, 3, stride), D(), line + i);
    } else {
      for (Index i = 0; i < stride; i += kLanes)
        Store(sum_of<0>(first + i, count, stride), D(), line + i);
    }
  }

  template <bool First>
  void activate(const ConvLayer<T>& layer, Index plane) const {
    if (job_.dual.form != Dual::Form::relu)
      return activate_as<Shape::smooth, First, 0>(layer, plane);
    if (job_.dual.leak > 0) return activate_as<Shape::leaky, First, 0>(layer, plane);
    if (job_.filter_width == 3) return activate_as<Shape::relu, First, 3>(layer, plane);
    activate_as<Shape::relu, First, 0>(layer, plane);
  }

  template <Shape Kind, bool First, int Filter>
  HWY_NOINLINE void activate_as(const ConvLayer<T> layer, Index plane) const {
    const D d;
    const V one = Set(d, T{1});
    const V two = Set(d, T{2});
    const Index width = width_;
    const Index filter = job_.filter_width;
    const auto leak = static_cast<T>(job_.dual.leak);
    const Pairs line = line_;
    T* const sines = sines_;
    const auto snapped = [&](V gap) { return IfThenZeroElse(Lt(gap, Set(d, kParallel<T>)), gap); };
    for (Index y = 0; y < height_; ++y) {
      sum_lines(in_.values, y, line.values);
      if constexpr (!First) sum_lines(in_.tangents, y, line.tangents);
      const Line size = line_of(plane + kSize, y);
      const Line inverse = line_of(plane + kInverseSpread, y);
      const Pairs out{out_.values + y * width * kLanes, out_.tangents + y * width * kLanes};
      // The processor overlaps the short chains of two loops better than the long one of a single
      // loop.
      for (Index x = 0; x < width; ++x) {
        const V sum = sum_of<Filter>(line.values + x * kLanes, filter, kLanes);
        V kernel = MulAdd(Set(d, layer.reach), sum, Set(d, layer.bias));
        if constexpr (!First) {
          kernel = MulAdd(Set(d, layer.carried),
                          sum_of<Filter>(line.tangents + x * kLanes, filter, kLanes), kernel);
        }
        const V covariance = MulAdd(Set(d, layer.signal), sum, Set(d, layer.offset));
        V gap = NegMulAdd(covariance, inverse.product(x), one);
        if constexpr (Kind != Shape::smooth) {
          const V complement = Sub(two, gap);
          gap = snapped(gap);
          Store(
              scaled_sine(d, gap, First || Kind == Shape::leaky ? snapped(complement) : complement),
              d, sines + x * kLanes);
        }
        Store(gap, d, out.values + x * kLanes);
        Store(kernel, d, out.tangents + x * kLanes);
      }
      for (Index x = 0; x < width; ++x) {
        const V gap = Load(d, out.values + x * kLanes);
        const V complement = Sub(two, gap);
        Moments<V> found;
        if constexpr (Kind == Shape::smooth) {
          found = pair_moments(d, job_.dual, size.first(x), size.second(x), Max(gap, Zero(d)),
                               Max(complement, Zero(d)));
        } else {
          const Passed<V> passed =
              rectify<Kind, First>(d, leak, gap, complement, Load(d, sines + x * kLanes));
          found = {Mul(passed.cosine, size.product(x)), passed.slopes};
        }
        Store(found.values, d, out.values + x * kLanes);
        Store(Mul(found.slopes, Load(d, out.tangents + x * kLanes)), d, out.tangents + x * kLanes);
      }
    }
  }

  void add_skip(Index plane) const {
    const D d;
    for (Index y = 0; y < height_; ++y) {
      const Line input = line_of(plane + kInputMean, y);
      const Line own = line_of(plane + kOwnMean, y);
      for (Index x = 0; x < width_; ++x) {
        const Index at = (y * width_ + x) * kLanes;
        const V both = Add(Load(d, in_.values + at), Load(d, out_.values + at));
        Store(MulAdd(input.first(x), own.second(x), MulAdd(own.first(x), input.second(x), both)), d,
              out_.values + at);
        Store(Add(Load(d, in_.tangents + at), Load(d, out_.tangents + at)), d, out_.tangents + at);
      }
    }
  }

  [[nodiscard]] V read_out() const {
    const ConvLayer<T>& layer = job_.layers.back();
    V sum = Zero(D());
    for (Index y = 0; y < height_; ++y) {
      const Index at = y * width_ * kLanes;
      sum = MulAdd(Set(D(), layer.reach), sum_of<0>(in_.values + at, width_, kLanes), sum);
      sum = MulAdd(Set(D(), layer.carried), sum_of<0>(in_.tangents + at, width_, kLanes), sum);
    }
    return sum;
  }

  const ConvMap<T>& job_;
  Index pixels_;
  Index line_size_;
  detail::Storage<T> columns_;
  detail::Storage<T> storage_;
  Pairs in_;
  Pairs out_;
  Pairs line_;
  T* sines_;
  // Of the present displacement.
  Index height_ = 0;
  Index width_ = 0;
  Line corner_{};
};

template <class T>
void map_images(const ConvMap<T>& job) {
  Displacements<T>(job).run();
}
TANGENTIA_BOTH_PRECISIONS(map_images);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(map_images, ConvMap)
}  // namespace tangentia::simd
#endif
