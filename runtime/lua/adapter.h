// The one tw_vm that all Lua states of a process share.

#pragma once

#include <atomic>

#include "runtime/lua/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::lua {

struct Adapter {
  // Probes the interpreter on first use. Null if memory is short.
  static Adapter* Get();

  // A stack that shows `state` on the calling thread; null on failure.
  tw_stack* Enter(void* state) const;

  Interpreter interpreter;
  tw_vm* vm = nullptr;  // Null if there is an interpreter.problem.
  // The state that `tickwell record` attached without its program asking.
  std::atomic<void*> preloaded_state = nullptr;
  std::atomic<tw_stack*> preloaded_stack = nullptr;
};

}  // namespace tickwell::lua
