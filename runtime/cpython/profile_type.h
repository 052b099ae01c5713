#pragma once

#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {

// Makes the class tickwell.Profile, or raises.
PyObject* MakeProfileType();

}  // namespace tickwell::cpython
