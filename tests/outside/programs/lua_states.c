/* Runs a script in two threads, each with a state of its own. */

#include <pthread.h>
#include <time.h>

#ifdef WITH_LUAJIT
#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>
#else
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#endif

static int ThreadClock(lua_State* state) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  lua_pushnumber(state, now.tv_sec + now.tv_nsec / 1e9);
  return 1;
}

static void* Run(void* script) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "thread_clock", ThreadClock);
  if (luaL_dofile(state, script)) fputs(lua_tostring(state, -1), stderr);
  return NULL;
}

int main(int count, char** arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, Run, arguments[count - 1]);
  Run(arguments[count - 1]);
  return 0;
}
