#pragma once

#include <string>
#include <string_view>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

struct Image {
  Index rows = 0;
  Index cols = 0;
  Matrix pixels;  ///< Row by row, in [0, 1]: grey, or red, green and blue.
};

/// Takes the first four or more bytes of a file.
bool is_image(std::string_view start);

/// Decodes a PNG or a JPEG. Transparency is dropped.
Image read_image(std::string_view bytes);

/// Writes eight bits for each channel, after clipping to [0, 1].
void write_png(const std::string& path, const Image& image);

/// Averages squares of pixels, so that no side is longer than `most`.
Image shrunk(const Image& image, Index most);

}  // namespace tangentia::io
