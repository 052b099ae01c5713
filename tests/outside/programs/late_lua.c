/* Loads the Lua that it is told to, and runs mix.lua for 2 seconds. */

#include <dlfcn.h>

int main(int count, char** arguments) {
  void* lua = dlopen(arguments[count - 1], RTLD_NOW | RTLD_LOCAL);
  void* (*make)(void) = dlsym(lua, "luaL_newstate");
  void (*open)(void*) = dlsym(lua, "luaL_openlibs");
  int (*load)(void*, const char*) = dlsym(lua, "luaL_loadstring");
  int (*call)(void*, int, int, int, void*, void*) = dlsym(lua, "lua_pcallk");
  if (!call) call = dlsym(lua, "lua_pcall");
  void* state = make();
  open(state);
  return load(state, "arg = {2} dofile('mix.lua')") ||
         call(state, 0, 0, 0, 0, 0);
}
