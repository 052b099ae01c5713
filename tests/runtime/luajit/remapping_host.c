/* Runs a script. Each time that LuaJIT unmaps memory, the same pages hold other
 * data for a while, as if another thread had been given them. */

#define _GNU_SOURCE
#include <luajit-2.1/lauxlib.h>
#include <luajit-2.1/lualib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local int is_running;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int munmap(void* start, size_t size) {
  enum { kPage = 4096, kWords = kPage / 8 };
  static uintptr_t readable[2];
  static unsigned shift;
  if (is_running) {
    uintptr_t* last = (uintptr_t*)((char*)start + size - kPage);
    /* They read as a segment from address zero to a readable byte. */
    const uintptr_t record[] = {0, (uintptr_t)&readable[1], 1 << 24};
    ++shift;
    for (unsigned i = 0; i < kWords; ++i) last[i] = record[(i + shift) % 3];
    for (int i = 0; i < 400000; ++i) __asm__("");
  }
  return (int)syscall(SYS_munmap, start, size);
}

int main(int count, char** arguments) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  is_running = 1;
  return luaL_dostring(state, arguments[count - 1]);
}
