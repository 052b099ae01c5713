// What a suspended coroutine is waiting in, and for. All of it needs the GIL.

#pragma once

#include <span>

#include "runtime/cpython/frame_cursor.h"
#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {

// Fills `room` with the coroutine's call and those that it awaits, outermost
// first. Empty if this Python keeps them in an unknown place.
std::span<const Call> ListAwaitingCalls(PyObject* coroutine,
                                        std::span<Call> room);

// Reports each unfinished task that `task` waits for, directly or through
// gather, wait, wait_for or a TaskGroup. It has yielded `future` from `call`.
void ReportAwaitedTasks(PyObject* task, PyObject* task_type, PyObject* future,
                        const Call& call);

}  // namespace tickwell::cpython
