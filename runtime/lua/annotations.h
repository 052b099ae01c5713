// The module's functions for labels and markers.

#pragma once

struct lua_State;

namespace tickwell::lua {

// Adds them to the table at the top of the stack.
void AddAnnotationFunctions(lua_State* state);

}  // namespace tickwell::lua
