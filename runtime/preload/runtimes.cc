#include "runtime/preload/runtimes.h"

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

// Each is null unless its runtime is in the process. They are never called.
extern "C" {
[[gnu::weak]] void lua_newstate();
[[gnu::weak]] void luaJIT_setmode();
[[gnu::weak]] void Py_Initialize();
[[gnu::weak]] void node_module_register();
}

namespace tickwell::preload {
namespace {

// Returns the library if the runtime's frames will be shown.
void* Attach(const Hooks& hooks, const char* name, const char* entry_point) {
  void* library = OpenBesideThisFile(name);
  const auto attach = reinterpret_cast<AttachAdapter>(
      library ? dlsym(library, entry_point) : nullptr);
  const char* problem = attach != nullptr ? attach(&hooks) : dlerror();
  if (problem == nullptr) return library;
  hooks.warn(problem);
  return nullptr;
}

}  // namespace

void AttachToRuntimes(const Hooks& hooks, bool wants_allocations) {
  if (luaJIT_setmode != nullptr) {
    Attach(hooks, "libtickwell_luajit.so", "tickwell_luajit_preload");
  } else if (lua_newstate != nullptr) {
    void* library = Attach(hooks, "libtickwell_lua.so", "tickwell_lua_preload");
    if (library != nullptr && wants_allocations) {
      reinterpret_cast<void (*)(decltype(hooks.warn))>(
          dlsym(library, "tickwell_lua_preload_allocations"))(hooks.warn);
    }
  }
  if (Py_Initialize != nullptr) {
    Attach(hooks, "libtickwell_cpython.so", "tickwell_cpython_preload");
  }
  if (node_module_register != nullptr) {
    Attach(hooks, "libtickwell_node.so", "tickwell_node_preload");
  }
}

}  // namespace tickwell::preload
