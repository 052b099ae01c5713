#pragma once

#include "profiler/record/lifecycle.h"
#include "profiler/record/recorder.h"

namespace tickwell::api {

inline OrRefusal<ThreadState*> ThisThread() {
  if (ThreadState* thread = RegisterThread()) return thread;
  return Refuse(TW_UNAVAILABLE, "there are too many threads");
}

}  // namespace tickwell::api
