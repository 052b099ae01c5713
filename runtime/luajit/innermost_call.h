// Finds the call that a state is running. LuaJIT keeps its base in a register,
// and stores it only for some calls of C code. It is signal-safe.

#pragma once

#include <optional>

#include "runtime/luajit/calls.h"
#include "runtime/luajit/entries.h"

namespace tickwell::luajit {

// For a state's innermost entry. Fills in `trace` if one is running; the cursor
// then refers to it.
CallCursor FindInnermostCall(const Build& build, const Memory& memory,
                             const tw_walk& walk, const Entry& entry,
                             std::optional<RunningTrace>& trace);

}  // namespace tickwell::luajit
