// Ticks to replay, and the code that their addresses lie in.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profiler/record/code/code_registry.h"

namespace tickwell::bench {

struct TickSet {
  std::string name;
  std::vector<AddCode> code;
  std::vector<std::vector<uintptr_t>> stacks;  // Leaf first.
};

// Records the command; each function becomes a range of code, and each place in
// it that was sampled an address with a line of its own. No stacks if it fails.
TickSet RecordedTicks(std::string name,
                      const std::vector<std::string>& command);
TickSet RandomTicks();
TickSet WideTicks(size_t children);

}  // namespace tickwell::bench
