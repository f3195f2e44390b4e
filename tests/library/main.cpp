#include <gtest/gtest.h>

#include <iostream>

#include "tangentia/execution.hpp"

// An optional argument picks the instruction set by its position among those available.
int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  const std::vector<std::string> sets = tangentia::instruction_sets();
  const std::size_t position = count > 1 ? std::stoul(arguments[1]) : 0;
  if (position >= sets.size()) return 77;
  tangentia::use_instruction_set(sets[position]);
  std::cout << "Instruction set: " << tangentia::active_instruction_set() << '\n';
  return RUN_ALL_TESTS();
}
