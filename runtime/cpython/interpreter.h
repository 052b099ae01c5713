// What is known of the CPython in this process. It never changes, and can be
// found before Python starts.

#pragma once

#include "runtime/adapter/range.h"
#include "runtime/cpython/layout.h"

namespace tickwell::cpython {

using adapter::Range;

struct Interpreter {
  Layout layout;
  Range module;       // The program or library that holds its code.
  Range runtime;      // A variable, with the main interpreter and thread in it.
  Address code_type;  // The type of code objects.
  char problem[256];  // If not empty, why the rest is unknown.
};

Interpreter FindInterpreter();

}  // namespace tickwell::cpython
