// The one tw_vm that all Lua states of a process share.

#pragma once

#include "runtime/lua/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::lua {

// Null, with the cause in `interpreter.problem`, if there cannot be one.
tw_vm* CreateVm(Interpreter& interpreter, uint32_t flags);

struct Adapter {
  // Probes the interpreter on first use, which chooses the VM's flags. Null if
  // memory is short.
  static Adapter* Get(uint32_t flags = 0);

  // A stack that shows `state` on the calling thread; null on failure.
  tw_stack* Enter(void* state) const;

  Interpreter interpreter;
  tw_vm* vm = nullptr;  // Null if there is an interpreter.problem.
};

}  // namespace tickwell::lua
