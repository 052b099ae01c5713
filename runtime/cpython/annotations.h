// Labels and markers. Each function returns null if it has raised.

#pragma once

#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {

// The classes tickwell.Label and tickwell.Span.
PyObject* MakeLabelType();
PyObject* MakeSpanType();

// At a task's first step, gives it the labels that it was created under. These
// two raise nothing.
void InheritLabels(PyObject* task);
void DropInheritedLabels(PyObject* task);

// tickwell.mark
PyObject* Mark(PyObject* module, PyObject* arguments, PyObject* keywords);

}  // namespace tickwell::cpython
