/* A Lua module in C whose function works, and then calls back into Lua. */

#include <lua5.4/lauxlib.h>

__attribute__((noinline)) void native_work(void) {
  for (int i = 0; i < 20000000; ++i) __asm__("");
}

static int call_back(lua_State* state) {
  native_work();
  lua_call(state, 0, 0);
  return 0;
}

int luaopen_lua_module(lua_State* state) {
  lua_newtable(state);
  lua_pushcfunction(state, call_back);
  lua_setfield(state, -2, "run");
  return 1;
}
