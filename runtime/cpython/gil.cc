// A thread waits for the GIL on a condition variable, a few milliseconds at a
// time, and the holder signals that as it lets go. Python's imports of those
// two calls are redirected. The main interpreter's GIL is inside its runtime
// variable, where nothing else is waited for in that way.

#include "runtime/cpython/gil.h"

#include <pthread.h>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/python_api.h"
#include "runtime/imports/import_slot.h"

namespace tickwell::cpython {
namespace {

constinit const preload::LockHooks* gil_hooks = nullptr;

int WaitForGil(pthread_cond_t* condition, pthread_mutex_t* mutex,
               const timespec* deadline) {
  if (!GetAdapter().interpreter.runtime.Contains(
          reinterpret_cast<Address>(condition)))
    return pthread_cond_timedwait(condition, mutex, deadline);
  const uint64_t token = gil_hooks->begin_wait(condition);
  const int error = pthread_cond_timedwait(condition, mutex, deadline);
  gil_hooks->end_wait({condition, token, error == 0, /*is_gil=*/true},
                      preload::RegistersOfCaller());
  return error;
}

int ReleaseGil(pthread_cond_t* condition) {
  if (gil_hooks->slots->MayBeAwaited(condition)) {
    gil_hooks->blame(condition, gil_hooks->take_blame(condition),
                     preload::RegistersOfCaller(), nullptr);
  }
  return pthread_cond_signal(condition);
}

}  // namespace

bool WatchGil(const preload::LockHooks& hooks) {
  gil_hooks = &hooks;
  return Divert(Py_GetVersion(), {"pthread_cond_timedwait"}, WaitForGil) &&
         Divert(Py_GetVersion(), {"pthread_cond_signal"}, ReleaseGil);
}

}  // namespace tickwell::cpython
