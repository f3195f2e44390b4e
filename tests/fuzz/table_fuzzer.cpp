#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Images and gzip data are decoded by other libraries.
  if (size < 2 || data[1] == 0x89 || data[1] == 0xFF || data[1] == 0x1F) return 0;
  tangentia::test::read_as_file(tangentia::test::text_of(data + 1, size - 1), data[0]);
  return 0;
}
