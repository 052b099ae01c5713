#pragma once

#include "tickwell/tickwell.h"

namespace tickwell::lua {

// The tw_vm_options::walk of Lua: `user` is an Interpreter, and `context` a
// lua_State, which may be half built or already freed. Without one, it finds
// the state that a thread of this process is running.
tw_walk_result WalkState(void* user, void* context, tw_walk* walk);

// For their labels. A coroutine's id is the address of its lua_State.
void ReportCoroutinesFromNowOn();

}  // namespace tickwell::lua
