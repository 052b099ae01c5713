// A thread that never calls us has its state reused once the kernel says that
// it is gone. These show that order to ThreadSanitizer, and are otherwise
// empty.

#pragma once

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

#include "profiler/record/capture/thread_state.h"

namespace tickwell {

SIGNAL_SAFE inline void NoteEndOfTick([[maybe_unused]] ThreadState* thread) {
#if defined(__SANITIZE_THREAD__)
  __tsan_release(thread);
#endif
}

inline void NoteEndOfThread([[maybe_unused]] ThreadState* thread) {
#if defined(__SANITIZE_THREAD__)
  __tsan_acquire(thread);
#endif
}

}  // namespace tickwell
