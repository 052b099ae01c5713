// Reports a state's allocations, by standing in front of its allocator.

#pragma once

#include "tickwell/tickwell.h"

struct lua_State;

namespace tickwell::lua {

struct Tracking {
  // Lua's own allocator has no user pointer. A program that has given one may
  // ask for it back, and must not get ours unless it agrees.
  bool may_hide_user_pointer = false;
  // For a profile that outlasts the state: what was live as it began to close
  // stays live.
  bool ignores_closing = false;
};

// Returns null, or why not. Does nothing if the state is tracked already.
const char* TrackAllocations(lua_State* state, Tracking tracking);

}  // namespace tickwell::lua
