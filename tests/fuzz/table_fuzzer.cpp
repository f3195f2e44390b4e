#include <format>

#include "core/words.hpp"
#include "fuzzing.hpp"
#include "io/schema.hpp"

namespace {

using namespace tangentia;

// The values and words of all columns, or nothing if the file is refused.
std::optional<std::string> columns_in(const std::string& path, bool by_whole_table) {
  try {
    io::Notes notes;
    io::DataFile file(path, {.limit = io::kNoLimit, .numbers_may_be_codes = by_whole_table}, notes);
    const std::vector<io::Role> roles(file.cols(), io::Role::feature);
    std::string all;
    for (const io::Column& column : file.columns(io::first_indices(file.cols()), roles, notes)) {
      for (const double value : column.values) all += std::format("{} ", value);
      all += joined(column.words, "|");
    }
    return all;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Images and gzip data are decoded by other libraries.
  if (size < 2 || data[1] == 0x89 || data[1] == 0xFF || data[1] == 0x1F) return 0;
  const std::string text = test::text_of(data + 1, size - 1);
  test::read_as_file(text, data[0]);
  // The reader of plain rows must agree with the careful one.
  const std::string path = test::file_of(text);
  if (columns_in(path, false) != columns_in(path, true)) std::abort();
  return 0;
}
