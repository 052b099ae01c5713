// Finds the Python thread state of a thread. All of it is signal-safe.

#pragma once

#include "runtime/cpython/memory.h"

namespace tickwell::cpython {

// Zero if the sampled thread has none.
Address FindThreadState(const Memory& memory, const tw_walk& walk);

bool HoldsGil(const Memory& memory, Address thread);

// Whether any thread of this one's interpreter is collecting garbage.
bool IsCollecting(const Memory& memory, Address thread);

}  // namespace tickwell::cpython
