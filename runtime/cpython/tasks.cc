// A task takes each step by sending to its coroutine, or throwing into it,
// whichever loop runs it. So those two entries of the coroutine type are
// wrapped, and no Python code is changed.

#include "runtime/cpython/tasks.h"

#include <atomic>
#include <cstring>

#include "runtime/cpython/annotations.h"
#include "runtime/cpython/awaits.h"
#include "runtime/cpython/objects.h"
#include "runtime/cpython/walker.h"

namespace tickwell::cpython {
namespace {

constexpr size_t kMostAwaitingCalls = 256;
constexpr uint32_t kFirstVersionWithEagerTasks = 12;

using Throw = PyObject* (*)(PyObject* coroutine, PyObject* const* arguments,
                            ssize_t count);
using Finalizer = void (*)(PyObject* object);

constinit std::atomic<bool> has_wrapped_coroutines = false;
constinit decltype(PyAsyncMethods::send) pythons_send = nullptr;
constinit Throw pythons_throw = nullptr;
constinit std::atomic<Finalizer> pythons_task_finalizer = nullptr;
constinit thread_local size_t steps_under_way = 0;

// An exception may be on its way.
void EndTask(PyObject* task) {
  tw_task_end(task);
  PyObject* error[3];
  PyErr_Fetch(&error[0], &error[1], &error[2]);
  DropInheritedLabels(task);
  PyErr_Restore(error[0], error[1], error[2]);
}

// For a task that is dropped while it waits.
void FinalizeTask(PyObject* task) {
  if (!IsFinalizing()) EndTask(task);
  pythons_task_finalizer.load()(task);
}

Reference CurrentTask(PyObject* asyncio) {
  const Reference loop = CallMethod(asyncio, "_get_running_loop");
  if (loop == nullptr) return nullptr;
  if (GetAdapter().interpreter.layout.minor_version >=
      kFirstVersionWithEagerTasks)
    return CallMethod(asyncio, "current_task");
  const Reference tasks = Attribute(asyncio, "_current_tasks");
  return Reference(tasks != nullptr
                       ? Share(PyDict_GetItem(tasks.get(), loop.get()))
                       : nullptr);
}

// One step of a task, or nothing if the coroutine is not the current task's.
class Step {
 public:
  explicit Step(PyObject* coroutine) : coroutine_(coroutine) {
    // 3.11 comes here for each coroutine that another awaits.
    const bool is_nested =
        steps_under_way != 0 && GetAdapter().interpreter.layout.minor_version <
                                    kFirstVersionWithEagerTasks;
    if (is_nested || !IsFollowingTasks() || IsFinalizing()) return;
    PyObject* asyncio =
        PyDict_GetItemString(PyImport_GetModuleDict(), "_asyncio");
    Reference task = CurrentTask(asyncio);
    if (CallMethod(task.get(), "get_coro").get() != coroutine) return;
    task_type_ = Attribute(asyncio, "Task");
    if (task_type_ == nullptr) return;
    task_ = std::move(task);
    if (Attribute(coroutine, "cr_suspended").get() != &_Py_TrueStruct) Start();
    tw_task_resume(task_.get());
    ++steps_under_way;
  }

  // `yielded` is null if the coroutine has ended.
  void End(PyObject* yielded) {
    if (task_ == nullptr) return;
    --steps_under_way;
    yielded != nullptr ? Suspend(yielded) : EndTask(task_.get());
  }

 private:
  void Start() {
    auto& finalizer = FieldOf<Finalizer>(task_type_.get(), kTypeFinalizer);
    if (finalizer != FinalizeTask && finalizer != nullptr) {
      pythons_task_finalizer = finalizer;
      finalizer = FinalizeTask;
    }
    InheritLabels(task_.get());
    Suspend(&_Py_NoneStruct);
  }

  // Its calls are off the stack by the time that the coroutine runs.
  [[gnu::noinline]] void Suspend(PyObject* future) {
    Call room[kMostAwaitingCalls];
    SuspendedTask suspended = {ListAwaitingCalls(coroutine_, room),
                               reinterpret_cast<Address>(EnteredContext())};
    const tw_stack_options options = {.size = sizeof(options),
                                      .context = &suspended};
    tw_stack* stack = nullptr;
    if (tw_stack_create(GetAdapter().vm, &options, &stack) != TW_OK)
      return EndTask(task_.get());
    tw_task_suspend(task_.get(), stack);
    tw_stack_destroy(stack);
    if (future != &_Py_NoneStruct && !suspended.calls.empty())
      ReportAwaitedTasks(task_.get(), task_type_.get(), future,
                         suspended.calls.back());
  }

  PyObject* coroutine_;
  Reference task_;
  Reference task_type_;
};

int SendToCoroutine(PyObject* coroutine, PyObject* value, PyObject** result) {
  Step step(coroutine);
  const int outcome = pythons_send(coroutine, value, result);
  step.End(outcome == kHasYielded ? *result : nullptr);
  return outcome;
}

PyObject* ThrowIntoCoroutine(PyObject* coroutine, PyObject* const* arguments,
                             ssize_t count) {
  Step step(coroutine);
  PyObject* yielded = pythons_throw(coroutine, arguments, count);
  step.End(yielded);
  return yielded;
}

}  // namespace

void FollowTasks() {
  if (has_wrapped_coroutines.exchange(true)) return;
  pythons_send = std::exchange(
      FieldOf<PyAsyncMethods*>(&PyCoro_Type, kTypeAsyncMethods)->send,
      SendToCoroutine);
  for (auto* method = FieldOf<PyMethodDef*>(&PyCoro_Type, kTypeMethods);
       method->name != nullptr; ++method) {
    if (strcmp(method->name, "throw") != 0) continue;
    pythons_throw = reinterpret_cast<Throw>(
        std::exchange(method->function, Untyped(ThrowIntoCoroutine)));
  }
}

bool IsFollowingTasks() {
  return has_wrapped_coroutines && tw_is_recording(GetAdapter().vm) != 0;
}

}  // namespace tickwell::cpython
