#pragma once

#include "io/files.hpp"

namespace tangentia::io {

/// Takes the first two or more bytes of a file.
bool is_gzip(std::string_view start);

/// The content of all members. Anything else after them is refused, where zlib's own file functions
/// would drop it.
InputFile::Supply gunzipped(InputFile packed);

}  // namespace tangentia::io
