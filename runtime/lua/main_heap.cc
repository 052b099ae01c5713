#include "runtime/lua/main_heap.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

extern "C" void* __curbrk;  // glibc's record of the heap's end.

namespace tickwell::lua {

Address FindMainHeapStart() {
  constexpr int kNameField = 2;
  constexpr int kHeapStartField = 47;
  char stat[2048] = {};
  const int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  const bool was_read = read(fd, stat, sizeof(stat) - 1) > 0;
  close(fd);
  // The name is in brackets, and may hold anything.
  const char* field = was_read ? strrchr(stat, ')') : nullptr;
  for (int i = kNameField; i < kHeapStartField && field != nullptr; ++i) {
    field = strchr(field + 1, ' ');
  }
  return field != nullptr ? strtoull(field, nullptr, 10) : 0;
}

Range ReadableMainHeap(Address start, tw_walk* walk) {
  const auto end =
      reinterpret_cast<Address>(__atomic_load_n(&__curbrk, __ATOMIC_RELAXED));
  // The record lags behind a heap that has just shrunk, so its end is checked.
  // A blocked thread may wake and shrink it at any time.
  char last = 0;
  if (start == 0 || end <= start || walk->occasion == TW_WALK_BLOCKED_THREAD ||
      tw_walk_read(walk, end - 1, &last, 1) == 0) {
    return {};
  }
  return {start, end};
}

}  // namespace tickwell::lua
