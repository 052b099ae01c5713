#pragma once

#include "runtime/lua/lua_api.h"
#include "tickwell/tickwell.h"

namespace tickwell::lua {

// Otherwise returns zero, as a Lua function without results does.
inline int RaiseIfFailed(lua_State* state, tw_status status) {
  return status == TW_OK ? 0 : luaL_error(state, "%s", tw_last_error());
}

}  // namespace tickwell::lua
