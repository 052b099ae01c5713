// A runtime's own locks.

#include "profiler/record/capture/lock_waits.h"
#include "runtime/api/boundary.h"
#include "runtime/api/this_thread.h"

using namespace tickwell;
using namespace tickwell::api;

namespace {

void KnowThreadWithLock(const char* function) {
  if (!LibraryMark::IsEntered()) KnowThisThread(function);
}

}  // namespace

uint64_t tw_lock_wait_begin(const void* lock) {
  if (lock == nullptr || !AreLocksSampled()) return 0;
  KnowThreadWithLock(__func__);
  return kLockHooks.begin_wait(lock);
}

[[gnu::noinline]] void tw_lock_wait_end(const void* lock, uint64_t wait,
                                        int is_acquired) {
  kLockHooks.end_wait({lock, wait, is_acquired != 0},
                      preload::RegistersOfCaller());
}

[[gnu::noinline]] void tw_lock_release(const void* lock) {
  if (!kLockHooks.slots->MayBeAwaited(lock)) [[likely]]
    return;
  KnowThreadWithLock(__func__);
  kLockHooks.blame(lock, kLockHooks.take_blame(lock),
                   preload::RegistersOfCaller(), nullptr);
}
