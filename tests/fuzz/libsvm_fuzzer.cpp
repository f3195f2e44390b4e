#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0)
    tangentia::test::read_as_file("1 1:0.5 3:2\n" + tangentia::test::text_of(data + 1, size - 1),
                                  data[0]);
  return 0;
}
