/* A clock for gaps.lua that needs no system call. */

#include <time.h>

/* Lua's. LuaJIT calls the first function through its FFI. */
__attribute__((weak)) void lua_pushnumber(void* state, double number);

double bench_clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

int bench_lua_clock_ns(void* state) {
  lua_pushnumber(state, bench_clock_ns());
  return 1;
}
