#include "runtime/preload/runtimes.h"

#include <climits>

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"
#include "runtime/preload/watchers.h"

// Each is null unless its runtime is in the process. They are never called.
extern "C" {
[[gnu::weak]] void lua_newstate();
[[gnu::weak]] void luaJIT_setmode();
[[gnu::weak]] void Py_Initialize();
[[gnu::weak]] void node_module_register();
}

namespace tickwell::preload {
namespace {

constinit Recording the_recording = {};

uint32_t ChiefMode(const Modes& modes) {
  if (modes.alloc) return TW_MODE_ALLOC;
  return modes.wall ? TW_MODE_WALL : modes.cpu ? TW_MODE_CPU : TW_MODE_LOCK;
}

void Attach(void* library) {
  const auto attach = reinterpret_cast<decltype(&tw_adapter_attach)>(
      library ? dlsym(library, kAdapterSymbol) : nullptr);
  const char* problem = attach != nullptr ? attach(&the_recording) : dlerror();
  if (problem != nullptr) the_recording.warn(problem);
}

void AttachOthers(const char* list) {
  char path[PATH_MAX];
  for (size_t length = 0; *list != '\0'; ++list) {
    if (*list != '\n') {
      if (length < sizeof(path) - 1) path[length++] = *list;
      continue;
    }
    path[length] = '\0';
    length = 0;
    // A symbol that is missing must be a warning now, and not an exit later.
    Attach(dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE));
  }
}

}  // namespace

void AttachToRuntimes(const Hooks& hooks, const Modes& modes) {
  the_recording = {
      {sizeof(tw_recording), ChiefMode(modes), hooks.warn}, &hooks, modes};
  if (modes.alloc) the_recording.heap = PrepareHeapWatch(hooks);
  if (modes.lock) WatchLocks(hooks);
  if (luaJIT_setmode != nullptr) {
    Attach(OpenBesideThisFile("libtickwell_luajit.so"));
  } else if (lua_newstate != nullptr) {
    Attach(OpenBesideThisFile("libtickwell_lua.so"));
  }
  if (Py_Initialize != nullptr)
    Attach(OpenBesideThisFile("libtickwell_cpython.so"));
  if (node_module_register != nullptr)
    Attach(OpenBesideThisFile("libtickwell_node.so"));
  if (const char* list = getenv(kAdaptersVariable)) AttachOthers(list);
  // Last, since what adapters allocate as they attach is not the program's.
  if (the_recording.heap != nullptr) the_recording.heap->start(hooks.heap);
}

}  // namespace tickwell::preload
