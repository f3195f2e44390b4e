#include "io/arrays.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <format>
#include <limits>
#include <map>

#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr bool kLittleEndian = std::endian::native == std::endian::little;

struct Half {
  std::uint16_t bits;
  explicit operator double() const {
    const int exponent = (bits >> 10U) & 31U;
    const int fraction = bits & 1023U;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? HUGE_VAL : NAN;
    return (bits >> 15U) != 0 ? -size : size;
  }
};

template <class T>
void decode(const char* bytes, bool swap, std::span<double> values) {
  for (double& value : values) {
    std::array<char, sizeof(T)> raw{};
    std::copy_n(bytes, sizeof(T), raw.begin());
    if (swap) std::ranges::reverse(raw);
    value = static_cast<double>(std::bit_cast<T>(raw));
    bytes += sizeof(T);
  }
}

struct Layout {
  std::string type;  // NumPy's code without the byte order, such as "f8".
  bool swap = false;
  bool column_major = false;
  std::vector<Index> shape;
};

using Decoder = void (*)(const char*, bool, std::span<double>);

Decoder decoder_for(const std::string& type) {
  static const std::map<std::string, Decoder> kDecoders{
      {"b1", decode<std::uint8_t>},  {"u1", decode<std::uint8_t>},  {"u2", decode<std::uint16_t>},
      {"u4", decode<std::uint32_t>}, {"u8", decode<std::uint64_t>}, {"i1", decode<std::int8_t>},
      {"i2", decode<std::int16_t>},  {"i4", decode<std::int32_t>},  {"i8", decode<std::int64_t>},
      {"f2", decode<Half>},          {"f4", decode<float>},         {"f8", decode<double>}};
  const auto found = kDecoders.find(type);
  if (found == kDecoders.end()) {
    refuse(
        "its type {} is not a real number of at most 64 bits; save it with .astype(float), or text "
        "labels as CSV",
        quote(type));
  }
  return found->second;
}

Bytes read_exactly(InputFile& file, std::size_t count) {
  Bytes bytes = file.read(count);
  if (bytes.size() < count) {
    refuse("the file is cut short: {} more bytes were expected", count - bytes.size());
  }
  return bytes;
}

Index read_unsigned(InputFile& file, std::size_t size, bool big_endian) {
  Bytes bytes = read_exactly(file, size);
  if (!big_endian) std::ranges::reverse(bytes);
  Index value = 0;
  for (const char byte : bytes) value = value * 256 + static_cast<unsigned char>(byte);
  return value;
}

// Column-major data, read as rows, has all its axes reversed.
Matrix reverse_axes(const Matrix& stored, const std::vector<Index>& shape, Index rows) {
  Matrix values = Matrix::uninitialized(rows, stored.rows());
  for (Index col = 0; col < values.cols(); ++col) {
    Index source = 0;
    Index rest = col;
    for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
      source = source * shape[axis] + rest % shape[axis];
      rest /= shape[axis];
    }
    for (Index row = 0; row < rows; ++row) values(row, col) = stored(source, row);
  }
  return values;
}

Array read_values(InputFile& file, const Layout& layout, Index limit) {
  const Decoder decoder = decoder_for(layout.type);
  double entries = 1;
  for (const Index size : layout.shape) entries *= static_cast<double>(size);
  if (layout.shape.empty() || std::ranges::min(layout.shape) == 0) refuse("the array is empty");
  if (entries > 1e15) refuse("its header claims {:.3g} entries, which cannot be right", entries);
  const Index rows = std::min(layout.shape[0], limit);
  const Index cols = static_cast<Index>(entries) / layout.shape[0];
  const Index stored_rows = layout.column_major ? layout.shape[0] : rows;
  const Bytes bytes = read_exactly(file, stored_rows * cols * (layout.type[1] - '0'));
  // Looking past the end also has a packed file's checksum verified.
  if (stored_rows == layout.shape[0] && !file.peek(1).empty()) {
    refuse("there is more data than its header describes; a file must hold one array");
  }
  Matrix stored = layout.column_major ? Matrix::uninitialized(cols, stored_rows)
                                      : Matrix::uninitialized(rows, cols);
  decoder(bytes.data(), layout.swap, stored.values());
  if (layout.column_major) stored = reverse_axes(stored, layout.shape, rows);
  Array array{std::move(stored), layout.shape[0]};
  if (layout.shape.size() > 2) array.shape.assign(layout.shape.begin() + 1, layout.shape.end());
  return array;
}

// The header is a Python dictionary. This returns the text from the value of `key` onwards.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) refuse("its npy header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

Layout parse_npy_header(std::string_view header) {
  const std::string_view descr = value_of(header, "descr");
  const std::size_t end = descr.find_first_of("'\"", 1);
  if (descr.starts_with('[') || end == std::string_view::npos || end < 3) {
    refuse("it holds records, not plain numbers; save a numeric array");
  }
  Layout layout{.type = std::string(descr.substr(2, end - 2)),
                .swap = descr[1] == (kLittleEndian ? '>' : '<'),
                .column_major = value_of(header, "fortran_order").starts_with("True")};
  std::string_view shape = value_of(header, "shape");
  if (!shape.starts_with('(')) refuse("its npy header has no shape");
  shape = shape.substr(1, shape.find(')') - 1);
  for (const std::string_view part : split(shape, ",L ")) {
    const std::optional<Index> size = parse_whole_number(part);
    if (!size) refuse("its npy header has the impossible size {}", quote(part));
    layout.shape.push_back(*size);
  }
  return layout;
}

const std::map<char, std::string>& idx_types() {
  static const std::map<char, std::string> kTypes{{0x08, "u1"}, {0x09, "i1"}, {0x0B, "i2"},
                                                  {0x0C, "i4"}, {0x0D, "f4"}, {0x0E, "f8"}};
  return kTypes;
}

}  // namespace

bool is_npy(std::string_view start) { return start.starts_with(kNpyMagic); }

bool is_idx(std::string_view start) {
  return start.size() >= 4 && start[0] == 0 && start[1] == 0 && idx_types().contains(start[2]);
}

Array read_npy(InputFile& file, Index limit) {
  const int version = static_cast<unsigned char>(read_exactly(file, 8)[6]);
  if (version < 1 || version > 3) refuse("npy version {} is not known", version);
  const Index size = read_unsigned(file, version == 1 ? 2 : 4, false);
  return read_values(file, parse_npy_header(read_exactly(file, size)), limit);
}

Array read_idx(InputFile& file, Index limit) {
  const Bytes magic = read_exactly(file, 4);
  Layout layout{.type = idx_types().at(magic[2]), .swap = kLittleEndian};
  layout.shape.resize(static_cast<unsigned char>(magic[3]));
  for (Index& size : layout.shape) size = read_unsigned(file, 4, true);
  return read_values(file, layout, limit);
}

void write_npy(OutputFile& file, MatrixView matrix) {
  std::string header =
      std::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': ({}, {}), }}",
                  kLittleEndian ? '<' : '>', matrix.rows(), matrix.cols());
  // With the ten bytes before it, the header fills 128, so that the data is aligned.
  header.resize(117, ' ');
  file.write(std::format("{}{:c}{:c}{:c}{:c}{}\n", kNpyMagic, 1, 0, 118, 0, header));
  for (Index i = 0; i < matrix.rows(); ++i) {
    file.write({reinterpret_cast<const char*>(matrix.row(i).data()), matrix.row(i).size_bytes()});
  }
  file.commit();
}

void write_npy(const std::filesystem::path& path, MatrixView matrix) {
  OutputFile file(path);
  write_npy(file, matrix);
}

}  // namespace tangentia::io
