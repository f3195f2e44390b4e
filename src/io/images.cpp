#include "io/images.hpp"

#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <cmath>
#include <mdspan>
#include <memory>

#include "backend/cpu/vectors.hpp"
#include "core/words.hpp"
#include "io/files.hpp"

namespace tangentia::io {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG";
constexpr Index kMostPixels = Index{1} << 26U;

Image blank_image(Index rows, Index cols, bool colour) {
  if (rows * cols > kMostPixels)
    refuse("the image is {} x {}, more than the limit of 67 million pixels", cols, rows);
  return {rows, cols, Matrix::uninitialized(rows * cols, colour ? 3 : 1)};
}

// libpng's simplified interface would change the values by the file's gamma.
class PngReader {
 public:
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image read(std::string_view bytes) {
    png_set_read_fn(png_, &bytes, [](png_structp png, png_bytep out, std::size_t count) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (rest.size() < count) png_error(png, "it is cut short");
      std::copy_n(rest.begin(), count, out);
      rest.remove_prefix(count);
    });
    // Every checksum counts, but colour profiles and other notes are not interpreted.
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_benign_errors(png_, 0);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png_, info_);
    Image image = blank_image(png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                              (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0);
    png_set_expand_16(png_);
    png_set_strip_alpha(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const std::size_t stride = png_get_rowbytes(png_, info_);
    std::vector<png_byte> samples(image.rows * stride);
    for (Index row = 0; row < passes * image.rows; ++row)
      png_read_row(png_, &samples[row % image.rows * stride], nullptr);
    png_read_end(png_, info_);
    for (Index i = 0; i < image.pixels.size(); ++i)
      image.pixels.data()[i] = png_get_uint_16(&samples[2 * i]) / 65'535.0;
    return image;
  }

 private:
  png_structp png_ = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp /*png*/, png_const_charp why) { refuse("the PNG image is damaged: {}", why); },
      [](png_structp /*png*/, png_const_charp /*warning*/) {});
  png_infop info_ = png_create_info_struct(png_);
};

Image read_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) refuse("the JPEG image is damaged: {}", tjGetErrorStr2(decoder.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int space = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling,
                            &space));
  if (width == 0) refuse("the JPEG image is cut short or damaged");
  Image image = blank_image(height, width, space != TJCS_GRAY);
  const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
  const int format = inks ? TJPF_CMYK : space == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  std::vector<unsigned char> samples(image.pixels.rows() * tjPixelSize[format]);
  check(tjDecompress2(decoder.get(), data, bytes.size(), samples.data(), width, 0, height, format,
                      TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS));
  const std::mdspan stored(samples.data(), image.pixels.rows(), tjPixelSize[format]);
  for (Index i = 0; i < image.pixels.rows(); ++i) {
    // Inks are stored inverted, as Adobe writes them.
    const double light = inks ? stored[i, 3] / 255.0 : 1;
    for (Index c = 0; c < image.pixels.cols(); ++c) image.pixels(i, c) = light * stored[i, c] / 255;
  }
  return image;
}

}  // namespace

bool is_image(std::string_view start) {
  return start.starts_with(kPngMagic) || start.starts_with("\xFF\xD8\xFF");
}

Image read_image(std::string_view bytes) {
  return bytes.starts_with(kPngMagic) ? PngReader().read(bytes) : read_jpeg(bytes);
}

void write_png(const std::string& path, const Image& image) {
  std::vector<png_byte> samples;
  for (const double value : image.pixels.values())
    samples.push_back(static_cast<png_byte>(std::lround(255 * std::clamp(value, 0.0, 1.0))));
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(image.cols),
                .height = static_cast<png_uint_32>(image.rows),
                .format = image.pixels.cols() == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, 0);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, samples.data(), 0, nullptr) == 0)
    throw std::runtime_error(std::format("{}: {}", path, png.message));
  write_file(path, std::string_view(bytes).substr(0, size));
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
