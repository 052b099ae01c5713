// CPython makes machine code that has no unwind information: the trampolines of
// `-X perf`, and its JIT's traces. This gets the unwinder past those frames and
// folds them. It is signal-safe.

#pragma once

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/frame_cursor.h"

namespace tickwell::cpython {

// `calls` is at the thread's first. Call it before anything else is folded.
void PassGeneratedCode(Adapter& adapter, const Memory& memory,
                       FrameCursor calls, tw_walk* walk);

}  // namespace tickwell::cpython
