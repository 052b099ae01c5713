// import tickwell

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/annotations.h"
#include "runtime/cpython/module_support.h"
#include "runtime/cpython/profile_type.h"

extern "C" PyObject* PyInit_tickwell() {
  using namespace tickwell::cpython;
  if (const char* problem = Attach()) {
    return PyErr_Format(PyExc_ImportError, "tickwell: %s", problem);
  }
  if (GetAdapter().interpreter.layout.is_free_threaded()) {
    return PyErr_Format(PyExc_ImportError,
                        "tickwell: this module needs a build with the GIL; use "
                        "`tickwell record`");
  }
  static const PyMethodDef functions[] = {
      {"mark", Untyped(Mark), kTakesArguments | kTakesKeywords,
       "mark(name, detail=None)\n--\n\n"
       "Mark this instant on this thread's timeline."},
      {}};
  static PyModuleDef definition = {.name = "tickwell",
                                   .doc = "A sampling profiler.",
                                   .state_bytes = -1,
                                   .methods = functions};
  Reference module(PyModule_Create2(&definition, kStableAbiVersion));
  if (module == nullptr) return nullptr;
  for (const auto make_type : {MakeProfileType, MakeLabelType, MakeSpanType}) {
    const Reference type(make_type());
    if (type == nullptr || PyModule_AddType(module.get(), type.get()) != 0) {
      return nullptr;
    }
  }
  return module.release();
}
