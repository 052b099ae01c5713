#include "runtime/cpython/interpreter.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstring>

#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {
namespace {

// Layouts change until a version's first final release.
const Layout* LayoutOfThisVersion() {
  constexpr unsigned long kFinalRelease = 0xf0;
  if (sizeof(void*) != 8 || &Py_Version == nullptr || Py_Version >> 24 != 3 ||
      (Py_Version & 0xff) != kFinalRelease) {
    return nullptr;
  }
  return FindLayout(Py_Version >> 16 & 0xff);
}

// Free-threaded builds, and those that trace references, have a longer header
// on every object.
bool HasUsualObjects(const Layout& layout) {
  if (&PyCode_Type == nullptr) return false;
  ssize_t code_bytes = 0;
  memcpy(&code_bytes, PyCode_Type + kTypeBasicSize, sizeof(code_bytes));
  return code_bytes == layout.code_instructions;
}

Range RangeOfVariable(void* variable) {
  Dl_info info = {};
  void* symbol = nullptr;
  if (dladdr1(variable, &info, &symbol, RTLD_DL_SYMENT) == 0 ||
      symbol == nullptr) {
    return {};
  }
  const auto start = reinterpret_cast<Address>(variable);
  return {start, start + static_cast<const ElfW(Sym)*>(symbol)->st_size};
}

Range RangeOfModule(void* inside) {
  dl_find_object found = {};
  _dl_find_object(inside, &found);
  return {reinterpret_cast<Address>(found.dlfo_map_start),
          reinterpret_cast<Address>(found.dlfo_map_end)};
}

Interpreter Unknown(const char* reason) {
  Interpreter interpreter = {};
  const char* version = &Py_GetVersion != nullptr ? Py_GetVersion() : "?";
  snprintf(interpreter.problem, sizeof(interpreter.problem),
           "cannot show Python frames, only native ones: Python %.*s %s",
           static_cast<int>(strcspn(version, " ")), version, reason);
  return interpreter;
}

}  // namespace

Interpreter FindInterpreter() {
  const Layout* layout = LayoutOfThisVersion();
  if (layout == nullptr) {
    return Unknown("is not a release of 64-bit CPython 3.11 to 3.13");
  }
  if (!HasUsualObjects(*layout)) {
    return Unknown("is a free-threaded or other special build");
  }
  const Range runtime = RangeOfVariable(_PyRuntime);
  if (runtime.start == 0 || &PyGILState_GetThisThreadState == nullptr) {
    return Unknown("does not export its state");
  }
  return {.layout = *layout,
          .module = RangeOfModule(
              reinterpret_cast<void*>(PyGILState_GetThisThreadState)),
          .runtime = runtime,
          .code_type = reinterpret_cast<Address>(PyCode_Type)};
}

}  // namespace tickwell::cpython
