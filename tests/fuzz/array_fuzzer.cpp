#include "fuzzing.hpp"

// The second byte chooses how much of an IDX or npy file's start is given.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace std::string_literals;
  if (size < 2) return 0;
  const std::string rest = tangentia::test::text_of(data + 2, size - 2);
  std::string start = data[1] % 3 == 0 ? "\0\0"s : "\x93NUMPY"s;
  if (data[1] % 3 == 2) {
    // Its first three letters are the type, and the next ones the shape.
    const std::string header = "{'descr': '" + rest.substr(0, 3) +
                               "', 'fortran_order': " + (data[1] > 127 ? "True" : "False") +
                               ", 'shape': (";
    start += "\1\0"s + static_cast<char>(header.size() + 8) + '\0' + header;
    tangentia::test::read_as_file(start + rest.substr(std::min<std::size_t>(3, rest.size())),
                                  data[0]);
  } else {
    tangentia::test::read_as_file(start + rest, data[0]);
  }
  return 0;
}
