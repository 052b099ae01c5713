#include "tests/fuzz/targets.h"

#include <cstdio>
#include <cstdlib>

namespace tickwell::fuzz {

std::vector<Target> AllTargets() {
  std::vector<Target> all;
  for (const auto& group : {ProfileTargets(), BinaryTargets(), TextTargets(),
                            HeapTargets(), StreamTargets()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

void RequireNo(std::string_view fault) {
  if (fault.empty()) return;
  std::fprintf(stderr, "fault: %s\n", std::string(fault).c_str());
  std::abort();
}

}  // namespace tickwell::fuzz
