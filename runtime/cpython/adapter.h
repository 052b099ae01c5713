// Ties this process's CPython to Tickwell, for as long as the process lives.

#pragma once

#include "runtime/cpython/code_cache.h"
#include "runtime/cpython/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

struct Adapter {
  Interpreter interpreter;
  tw_vm* vm;
  uint32_t state_without_gil;
  // How far the bytecode loop's native frame reaches below a run's place, and
  // above it. Zero until they have been seen.
  std::atomic<Address> loop_bytes_below;
  std::atomic<Address> loop_bytes_above;
  CodeCache cache;
};

// Returns null, or why Python's frames will be missing. Only the first call
// does anything. Call it before Python starts, or with the GIL.
const char* Attach();

// Once Attach has succeeded.
const Adapter& GetAdapter();

}  // namespace tickwell::cpython
