#pragma once

#include <filesystem>
#include <string_view>

// Formats that users have, and that are neither read nor written here.
namespace tangentia::io {

/// Names the format and the way out, if the first 16 bytes of a file show one.
void refuse_foreign_file(std::string_view start);

/// The same for the whole of a text.
void refuse_foreign_text(std::string_view text);

/// Refuses a name that promises another format than that of `extension`, such as ".npy".
void check_extension(const std::filesystem::path& path, std::string_view extension);

}  // namespace tangentia::io
