// Ticks to replay, and the code that their addresses lie in.

#pragma once

#include <string>
#include <vector>

#include "profiler/record/stream/events.h"

namespace tickwell::bench {

struct TickSet {
  std::string name;
  std::vector<AddCode> code;
  std::vector<std::vector<uintptr_t>> stacks;  // Leaf first.
};

// These are recorded at 1,000 Hz. Each function becomes a range of code, and
// each place in it that was sampled an address with a line of its own. They
// have no stacks if the program is not installed. If BENCH_RECORDINGS names a
// folder, the recordings are kept there and used again.
TickSet ShortCompilerTicks();
TickSet CompilerTicks(size_t count);
TickSet LinterTicks(size_t count);

TickSet RandomTicks();
TickSet WideTicks(size_t children);

}  // namespace tickwell::bench
