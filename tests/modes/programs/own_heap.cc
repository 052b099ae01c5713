// A runtime that reports 20 MB of blocks from malloc and 20 MB from new, and
// has the C library copy 20 MB that it does not report.

#include <cstdlib>
#include <cstring>
#include <string>

#include "tickwell/tickwell.hpp"

int main() {
  constexpr size_t kBytes = 1000;
  const tw::Heap heap = tw::CreateHeap();
  const std::string text(kBytes - 1, 'x');
  // NOLINTBEGIN(clang-analyzer-*): the leaks are the point.
  for (int i = 0; i < 20'000; ++i) {
    tw_allocated(heap.get(), malloc(kBytes), kBytes);
    tw_allocated(heap.get(), new char[kBytes], kBytes);
    if (strdup(text.c_str()) == nullptr) return 1;
  }
  // NOLINTEND(clang-analyzer-*)
  return 0;
}
