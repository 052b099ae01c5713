#pragma once

#include "tickwell/tickwell.h"

namespace tickwell::lua {

// The tw_vm_options::describe of Lua. It trusts nothing in the note.
//
// Lua functions have no names, so one is looked for in the source line, then in
// the enclosing function's bytecode, then in the loaded modules. The first two
// give the name that the function was defined with, whatever it was called by.
int DescribeFunction(void* user, uint64_t id, const void* note,
                     size_t note_size, tw_function* function);

}  // namespace tickwell::lua
