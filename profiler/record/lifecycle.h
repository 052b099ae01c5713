// Follows the host's threads to their ends, and the process through a fork.
// None of it allocates, unless the Recorder is in use.

#pragma once

#include "profiler/record/capture/thread_state.h"

namespace tickwell {

// Only the first call does anything.
void WatchLifecycle();

// Both are for the calling thread, and give null if there are too many.
ThreadState* RegisterThread();
// For one that has just been created with a stack of that size.
ThreadState* RegisterNewThread(size_t stack_bytes);

}  // namespace tickwell
