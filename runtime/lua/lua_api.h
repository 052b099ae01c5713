// Lua's API, declared weak: another version of Lua lacks some of it, and must
// still be able to load the adapter, to be told why it is refused.

#pragma once

#include <lua5.4/luaconf.h>

#undef LUA_API
#define LUA_API extern __attribute__((weak))

#include <lua5.4/lua.hpp>

#pragma weak lua_ident
