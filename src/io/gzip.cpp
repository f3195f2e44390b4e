#include "io/gzip.hpp"

#include <zlib.h>

#include <new>

#include "core/words.hpp"

namespace tangentia::io {
namespace {

class Inflater {
 public:
  explicit Inflater(InputFile packed) : packed_(std::move(packed)) {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, kGzipHeader + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::size_t fill(std::span<char> bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = bytes.size();
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        input_ = packed_.read(kInputBytes);
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = input_.size();
      }
      if (stream_.avail_in == 0 && between_members_) break;
      // Tapes and some archivers pad with zeros.
      if (between_members_ && *stream_.next_in == 0) {
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      if (between_members_ && *stream_.next_in != 0x1F)
        refuse("other bytes follow the gzip data, so the file is damaged, or two were joined");
      const int status = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&stream_);
      } else if (status != Z_OK) {
        refuse("the gzip data is cut short or damaged");
      }
    }
    return bytes.size() - stream_.avail_out;
  }

 private:
  static constexpr std::size_t kInputBytes = std::size_t{1} << 17U;

  InputFile packed_;
  Bytes input_;
  z_stream stream_{};
  bool between_members_ = false;
};

}  // namespace

bool is_gzip(std::string_view start) { return start.starts_with("\x1F\x8B"); }

InputFile::Supply gunzipped(InputFile packed) {
  return [inflater = std::make_unique<Inflater>(std::move(packed))](std::span<char> bytes) {
    return inflater->fill(bytes);
  };
}

}  // namespace tangentia::io
