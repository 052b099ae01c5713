// Python's import of pthread_create is redirected. Thread.start calls it with
// the GIL, so the thread's object is that frame's first variable.

#include "runtime/cpython/thread_names.h"

#include <pthread.h>

#include <cstdio>
#include <new>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/frame_cursor.h"
#include "runtime/cpython/module_support.h"
#include "runtime/cpython/thread_states.h"
#include "runtime/imports/import_slot.h"

namespace tickwell::cpython {
namespace {

struct ThreadStart {
  void* (*run)(void*);
  void* argument;
  char name[128];
};

// Null unless the calling thread is in Thread.start.
PyObject* StartingThread() {
  const Memory memory(GetAdapter().interpreter, nullptr);
  const auto thread =
      reinterpret_cast<Address>(PyGILState_GetThisThreadState());
  Call call;
  if (thread == 0 || !HoldsGil(memory, thread) ||
      !FrameCursor(memory, thread).Next(call))
    return nullptr;
  const Layout& layout = memory.layout();
  auto* name = reinterpret_cast<PyObject*>(
      memory.Get(call.code + layout.InObject(kCodeQualifiedName)));
  if (name == nullptr ||
      PyUnicode_CompareWithASCIIString(name, "Thread.start") != 0)
    return nullptr;
  return reinterpret_cast<PyObject*>(
      Untagged(memory.Get(call.frame + layout.frame_values)));
}

ThreadStart* PrepareStart(void* (*run)(void*), void* argument) {
  PyObject* thread = StartingThread();
  if (thread == nullptr) return nullptr;
  const Reference name(PyObject_GetAttrString(thread, "_name"));
  const char* text = name != nullptr ? PyUnicode_AsUTF8(name.get()) : nullptr;
  if (text == nullptr) {
    PyErr_Clear();
    return nullptr;
  }
  auto* start = new (std::nothrow) ThreadStart{run, argument};
  if (start != nullptr) snprintf(start->name, sizeof(start->name), "%s", text);
  return start;
}

// It ends in a tail call, and so is in no stack.
void* RunNamed(void* opaque) {
  auto* start = static_cast<ThreadStart*>(opaque);
  tw_thread_set_name(start->name);
  const auto run = start->run;
  void* argument = start->argument;
  delete start;
  return run(argument);
}

int CreateNamedThread(pthread_t* thread, const pthread_attr_t* attributes,
                      void* (*run)(void*), void* argument) {
  ThreadStart* start = PrepareStart(run, argument);
  if (start == nullptr)
    return pthread_create(thread, attributes, run, argument);
  const int error = pthread_create(thread, attributes, RunNamed, start);
  if (error != 0) delete start;
  return error;
}

}  // namespace

void NameNewThreads() {
  Divert(Py_GetVersion(), {"pthread_create"}, CreateNamedThread);
}

}  // namespace tickwell::cpython
