#include "io/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <format>
#include <system_error>
#include <utility>

#include "core/words.hpp"
#include "io/gzip.hpp"
#include "tangentia/execution.hpp"

namespace tangentia::io {
namespace {

constexpr std::size_t kFirstChunk = 4096;
constexpr std::size_t kChunk = std::size_t{1} << 20U;

}  // namespace

InputFile::InputFile(const std::string& path) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) refuse("cannot be opened: {}", std::strerror(errno));
  supply_ = [file = std::move(file)](std::span<char> bytes) {
    const std::size_t got = std::fread(bytes.data(), 1, bytes.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse("cannot be read: {}", std::strerror(errno));
    return got;
  };
  if (is_gzip(peek(2))) *this = InputFile(gunzipped(std::move(*this)));
  std::error_code unknown;
  if (const std::size_t size = std::filesystem::file_size(path, unknown); !unknown) size_ = size;
}

std::string_view InputFile::peek(std::size_t count) {
  if (const std::size_t likely = std::min(count, size_); likely > kChunk) {
    require_memory(static_cast<double>(likely), "reading the file");
    ahead_.reserve(likely + kChunk);
  }
  while (ahead_.size() < count) {
    const std::size_t before = ahead_.size();
    const std::size_t wanted = std::min({count - before, kChunk, std::max(before, kFirstChunk)});
    require_memory(3.0 * static_cast<double>(before), "reading the file");
    ahead_.resize(before + wanted);
    const std::size_t got = supply_({ahead_.data() + before, wanted});
    ahead_.resize(before + got);
    if (got == 0) break;
  }
  return std::string_view(ahead_).substr(0, count);
}

Bytes InputFile::read(std::size_t count) {
  const std::size_t size = peek(count).size();
  Bytes bytes = std::exchange(ahead_, ahead_.substr(size));
  bytes.resize(size);
  return bytes;
}

OutputFile::OutputFile(const std::filesystem::path& path) : path_(path) {
  namespace fs = std::filesystem;
  if (!fs::exists(path) || fs::is_regular_file(path)) {
    path_ = fs::weakly_canonical(path);
    temporary_ = std::format("{}.{}.partial", path_.string(), getpid());
  }
  file_ = std::fopen((temporary_.empty() ? path_ : temporary_).c_str(), "wb");
  if (file_ == nullptr) refuse("cannot write {}: {}", path.string(), std::strerror(errno));
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty()) std::filesystem::rename(std::exchange(temporary_, {}), path_);
}

void OutputFile::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace tangentia::io
