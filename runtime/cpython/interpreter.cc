#include "runtime/cpython/interpreter.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstring>

#include "runtime/adapter/host.h"
#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {
namespace {

// Some builds have a longer header on every object.
bool HasUsualObjects(const Layout& layout) {
  if (&PyCode_Type == nullptr) return false;
  ssize_t code_bytes = 0;
  memcpy(&code_bytes, PyCode_Type + layout.InObject(kTypeBasicSize),
         sizeof(code_bytes));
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

Interpreter Unknown(const char* reason) {
  Interpreter interpreter = {};
  const char* version = &Py_GetVersion != nullptr ? Py_GetVersion() : "?";
  snprintf(interpreter.problem, sizeof(interpreter.problem), "%s %.*s %s",
           kOnlyNativeFrames, static_cast<int>(strcspn(version, " ")), version,
           reason);
  return interpreter;
}

}  // namespace

Interpreter FindInterpreter() {
  const Range runtime = RangeOfVariable(_PyRuntime);
  PublishedWords words = {};
  if (runtime.Contains(runtime.start, sizeof(words)))
    memcpy(words.data(), _PyRuntime, sizeof(words));
  const std::optional<Layout> layout = &Py_Version != nullptr
                                           ? LayoutOfRelease(Py_Version, words)
                                           : std::nullopt;
  if (!layout) {
    return Unknown(kUnknownRelease);
  }
  if (!HasUsualObjects(*layout)) {
    return Unknown(kUnusualBuild);
  }
  if (runtime.start == 0 || &PyGILState_GetThisThreadState == nullptr) {
    return Unknown("does not export its state");
  }
  return {
      .layout = *layout,
      .module = adapter::ModuleAround(
          nullptr, reinterpret_cast<Address>(PyGILState_GetThisThreadState)),
      .runtime = runtime,
      .code_type = reinterpret_cast<Address>(PyCode_Type)};
}

}  // namespace tickwell::cpython
