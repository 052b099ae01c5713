// Finds the state that a thread is running, from its native stack alone. So no
// state has to be announced. It is signal-safe.

#pragma once

#include "runtime/adapter/outside.h"
#include "runtime/lua/interpreter.h"

namespace tickwell::lua {

// The outermost one, or zero.
Address FindRunningState(const Interpreter& interpreter, const Heap& heap,
                         const adapter::OtherThread& thread, tw_walk* walk);

}  // namespace tickwell::lua
