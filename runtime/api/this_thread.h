#pragma once

#include "profiler/record/lifecycle.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"

namespace tickwell::api {

inline OrRefusal<ThreadState*> ThisThread() {
  if (ThreadState* thread = RegisterThread()) return thread;
  return Refuse(TW_UNAVAILABLE, "there are too many threads");
}

// For the calls that a runtime makes all the time. It takes a lock only at the
// thread's first.
inline tw_status KnowThisThread(const char* function) {
  const ThreadState* known = CurrentThread();
  if (known != nullptr && known->is_registered) return TW_OK;
  return Guard(function, [] { return ThisThread().map([](ThreadState*) {}); });
}

}  // namespace tickwell::api
