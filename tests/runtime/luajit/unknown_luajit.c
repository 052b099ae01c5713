// Exports LuaJIT's functions, over a state that is laid out like no other.

#include <stdio.h>
#include <time.h>

typedef int (*CFunction)(void*);

static char state[8];
static CFunction pushed[3];
static int pushed_count;

void luaJIT_setmode(void) {}
void luaL_openlibs(void) {}
void lua_close(void) {}
void* luaL_newstate(void) { return state; }
int luaL_loadstring(void) { return 0; }
const void* lua_topointer(void) { return (const void*)16; }
const char* lua_tolstring(void) { return ""; }

void lua_pushcclosure(void* unused, CFunction function) {
  (void)unused;
  pushed[pushed_count++] = function;
}

int lua_pcall(void) {
  while (pushed_count > 0) pushed[--pushed_count](state);
  return 0;
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC / 10) {
  }
  puts("ran");
}
