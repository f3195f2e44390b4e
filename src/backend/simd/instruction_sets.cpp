#include <hwy/highway.h>

#include <cctype>
#include <ranges>

#include "core/require.hpp"
#include "tangentia/execution.hpp"

namespace tangentia {
namespace {

// Read once, because selecting a target hides the others from Highway.
const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> kTargets = hwy::SupportedAndGeneratedTargets();
  return kTargets;
}

std::string name_of(std::int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  std::string name = hwy::TargetName(target);
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  return targets() | std::views::transform(name_of) | std::ranges::to<std::vector>();
}

std::string active_instruction_set() { return name_of(hwy::SupportedAndGeneratedTargets()[0]); }

void use_instruction_set(std::string_view name) {
  std::string known;
  for (const std::int64_t target : targets()) {
    if (name_of(target) == name) return hwy::SetSupportedTargetsForTest(target);
    known += " " + name_of(target);
  }
  reject("this processor has no instruction set '", name, "'; it has", known);
}

}  // namespace tangentia
