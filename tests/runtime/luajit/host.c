// Runs each of its arguments as a script, in a thread and a state of its own.

#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>
#include <pthread.h>
#include <stdio.h>

enum { kMaxScripts = 8 };

static void* RunInNewState(void* script);

static int CallBack(lua_State* state) {
  lua_call(state, 0, 0);
  return 0;
}

// Calls its argument in the main state, whichever coroutine it is called from.
static int CallInMain(lua_State* state) {
  lua_State* main_state = lua_tothread(state, lua_upvalueindex(1));
  lua_xmove(state, main_state, 1);
  lua_call(main_state, 0, 0);
  return 0;
}

static int RunNested(lua_State* state) {
  RunInNewState((void*)lua_tostring(state, 1));
  return 0;
}

static void* RunInNewState(void* script) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "call_back", CallBack);
  lua_register(state, "run_nested", RunNested);
  lua_pushthread(state);
  lua_pushcclosure(state, CallInMain, 1);
  lua_setglobal(state, "call_in_main");
  if (luaL_dostring(state, script)) puts(lua_tostring(state, -1));
  lua_close(state);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t threads[kMaxScripts];
  if (argc > kMaxScripts) return 2;
  for (int i = 1; i < argc; ++i) {
    pthread_create(&threads[i], NULL, RunInNewState, argv[i]);
  }
  for (int i = 1; i < argc; ++i) pthread_join(threads[i], NULL);
}
