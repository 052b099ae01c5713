// Three threads with their own Lua states spend CPU time in known shares.
// Prints what each took, as known_shares.lua does.
//   lua_threads SECONDS

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <lua5.4/lua.hpp>
#include <string>
#include <thread>

#include "tickwell/tickwell_lua.h"

namespace {

double OwnCpuSeconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

void RunState(const char* name, double seconds) {
  tw_thread_set_name(name);
  lua_State* state = luaL_newstate();
  const std::string script = "function " + std::string(name) +
                             "() local x = 1 for i = 1, 200000 do "
                             "x = (x * 31 + i) & 0xffffff end end";
  if (tw_lua_attach(state) != TW_OK || luaL_dostring(state, script.c_str()))
    abort();
  while (OwnCpuSeconds() < seconds) {
    lua_getglobal(state, name);
    lua_call(state, 0, 0);
  }
  printf("total %s %f\nself %s %f\n", name, OwnCpuSeconds(), name,
         OwnCpuSeconds());
  lua_close(state);
}

}  // namespace

int main(int, char** arguments) {
  const double seconds = atof(arguments[1]);
  std::thread threads[] = {std::thread(RunState, "first", 0.5 * seconds),
                           std::thread(RunState, "second", 0.3 * seconds),
                           std::thread(RunState, "third", 0.2 * seconds)};
  for (std::thread& thread : threads) thread.join();
}
