#include "runtime/preload/watchers.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/preload/imports.h"

#pragma weak tw_private_watch_heap
#pragma weak tw_private_watch_locks

namespace tickwell::preload {
namespace {

template <size_t kBytes>
void WarnOfThisProgram(const Hooks& hooks, const char (&rest)[kBytes]) {
  constexpr size_t kLongestName = 255;
  char text[kLongestName + kBytes];
  const char* name = program_invocation_short_name;
  std::copy_n(rest, kBytes,
              std::copy_n(name, std::min(strlen(name), kLongestName), text));
  hooks.warn(text);
}

}  // namespace

const HeapWatch* PrepareHeapWatch(const Hooks& hooks) {
  if (tw_private_watch_heap == nullptr) {
    WarnOfThisProgram(hooks,
                      " has not loaded libtickwell_heap.so, so its calls of "
                      "malloc are not seen; pass on all of LD_PRELOAD");
    return nullptr;
  }
  bool sees_malloc = false;
  const HeapWatch* watch = tw_private_watch_heap(&sees_malloc);
  if (!sees_malloc) WarnOfThisProgram(hooks, kHasOwnMalloc);
  return watch;
}

void WatchLocks(const Hooks& hooks) {
  if (tw_private_watch_locks != nullptr)
    return tw_private_watch_locks(hooks.locks);
  WarnOfThisProgram(hooks,
                    " has not loaded libtickwell_locks.so, so its mutexes are "
                    "not seen; pass on all of LD_PRELOAD");
}

}  // namespace tickwell::preload
