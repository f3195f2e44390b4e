#include "io/images.hpp"

#include <stb_image.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "base/vectors.hpp"
#include "io/errors.hpp"

namespace tangentia::io {
namespace {

constexpr Index kMostPixels = Index{1} << 26U;

}  // namespace

bool is_image(std::string_view start) {
  return start.starts_with("\x89PNG") || start.starts_with("\xFF\xD8\xFF");
}

Image read_image(std::string_view bytes) {
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto size =
      static_cast<int>(std::min<std::size_t>(bytes.size(), std::numeric_limits<int>::max()));
  int width = 0;
  int height = 0;
  int stored = 0;
  if (stbi_info_from_memory(data, size, &width, &height, &stored) == 0)
    refuse("the image is damaged, or of a kind that cannot be read");
  if (Index{width} * height > kMostPixels)
    refuse("the image is {} x {}, more than the limit of 67 million pixels", width, height);
  const int channels = stored >= 3 ? 3 : 1;
  const std::unique_ptr<stbi_us, void (*)(void*)> values(
      stbi_load_16_from_memory(data, size, &width, &height, &stored, channels), stbi_image_free);
  if (!values) refuse("the image is cut short or damaged");
  Image image{height, width, Matrix::uninitialized(Index{width} * height, channels)};
  std::transform(values.get(), values.get() + image.pixels.size(), image.pixels.data(),
                 [](stbi_us value) { return value / 65'535.0; });
  return image;
}

Image shrunk(const Image& image, Index most) {
  const Index side = ceil_div(std::max(image.rows, image.cols), most);
  Image small{ceil_div(image.rows, side), ceil_div(image.cols, side)};
  small.pixels = Matrix(small.rows * small.cols, image.pixels.cols());
  for (Index i = 0; i < image.rows; ++i) {
    for (Index j = 0; j < image.cols; ++j) {
      const Index count = std::min(side, image.rows - i / side * side) *
                          std::min(side, image.cols - j / side * side);
      add_scaled(small.pixels.row(i / side * small.cols + j / side), 1 / static_cast<double>(count),
                 image.pixels.row(i * image.cols + j));
    }
  }
  return small;
}

}  // namespace tangentia::io
