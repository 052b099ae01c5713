// The few functions of LuaJIT's that the probe calls. They are weak, since a
// static host may have left some out.

#pragma once

#include <cstddef>

extern "C" {

struct lua_State;
using lua_CFunction = int (*)(lua_State*);

[[gnu::weak]] lua_State* luaL_newstate();
[[gnu::weak]] void luaL_openlibs(lua_State* state);
[[gnu::weak]] int luaL_loadstring(lua_State* state, const char* text);
[[gnu::weak]] void lua_close(lua_State* state);
[[gnu::weak]] int lua_pcall(lua_State* state, int argument_count,
                            int result_count, int handler);
[[gnu::weak]] void lua_pushcclosure(lua_State* state, lua_CFunction function,
                                    int upvalue_count);
[[gnu::weak]] const char* lua_tolstring(lua_State* state, int index,
                                        size_t* length);
[[gnu::weak]] const void* lua_topointer(lua_State* state, int index);

}  // extern "C"
