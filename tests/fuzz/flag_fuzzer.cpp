#include "flags/flag_values.hpp"
#include "fuzzing.hpp"
#include "io/formula.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tangentia::cli;
  if (size == 0) return 0;
  const std::string text = tangentia::test::text_of(data + 1, size - 1);
  try {
    if (data[0] % 5 == 0 && std::ranges::min(parse_counts(text)) < 0) std::abort();
    if (data[0] % 5 == 1 && !std::isfinite(parse_size(text))) std::abort();
    if (data[0] % 5 == 2) parse_layers(text);
    if (data[0] % 5 == 3) parse_arcs(text);
    if (data[0] % 5 == 4) tangentia::io::evaluate_on_sphere(text, tangentia::Matrix{{0.6, 0.8}}, 1);
  } catch (const std::invalid_argument&) {
    // A refusal is a right answer.
  }
  return 0;
}
