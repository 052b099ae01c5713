#include "runtime/preload/runtimes.h"

#include <dlfcn.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "runtime/preload/recording.h"

namespace tickwell::preload {
namespace {

struct Adapter {
  const char* telltale;  // A symbol that the runtime exports.
  const char* unless;    // Null, or one that only a look-alike exports.
  const char* library;
  // Returns null, or why the runtime's frames will be missing.
  const char* entry_point;
  // Null, or what to call next for an allocation profile. It is given Warn.
  const char* allocations_entry_point;
};

constexpr Adapter kAdapters[] = {
    {"lua_newstate", "luaJIT_setmode", "libtickwell_lua.so",
     "tickwell_lua_preload", "tickwell_lua_preload_allocations"},
    {"luaJIT_setmode", nullptr, "libtickwell_luajit.so",
     "tickwell_luajit_preload"},
    {"Py_Initialize", nullptr, "libtickwell_cpython.so",
     "tickwell_cpython_preload"},
    {"node_module_register", nullptr, "libtickwell_node.so",
     "tickwell_node_preload"},
};

bool IsExported(const char* symbol) {
  return symbol != nullptr && dlsym(RTLD_DEFAULT, symbol) != nullptr;
}

void* OpenBesideThisLibrary(const char* library) {
  Dl_info self = {};
  dladdr(kAdapters, &self);
  const char* slash = strrchr(self.dli_fname, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof(path), "%.*s%s",
           slash != nullptr ? static_cast<int>(slash + 1 - self.dli_fname) : 0,
           self.dli_fname, library);
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace

bool AttachToRuntimes(bool wants_allocations) {
  bool reports_allocations = false;
  for (const Adapter& adapter : kAdapters) {
    if (!IsExported(adapter.telltale) || IsExported(adapter.unless)) continue;
    void* library = OpenBesideThisLibrary(adapter.library);
    void* entry = library ? dlsym(library, adapter.entry_point) : nullptr;
    const char* problem = entry != nullptr
                              ? reinterpret_cast<const char* (*)()>(entry)()
                              : dlerror();
    if (problem != nullptr) {
      Warn(problem);
    } else if (wants_allocations &&
               adapter.allocations_entry_point != nullptr) {
      reinterpret_cast<void (*)(decltype(&Warn))>(
          dlsym(library, adapter.allocations_entry_point))(Warn);
      reports_allocations = true;
    }
  }
  dlerror();  // The program must not find our failures there.
  return reports_allocations;
}

}  // namespace tickwell::preload
