#pragma once

#include <span>

#include "runtime/cpython/frame_cursor.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

// The context of a suspended task's stack.
struct SuspendedTask {
  std::span<const Call> calls;  // Outermost first.
  Address labels;               // Its contextvars.Context.
};

// The VM's `walk` callback. `user` is the Adapter.
tw_walk_result WalkThread(void* user, void* context, tw_walk* walk);

}  // namespace tickwell::cpython
