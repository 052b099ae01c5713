#pragma once

#include <string>

#include "runtime/lua/heap.h"

namespace tickwell::lua {

// A name under which a state's globals, modules or userdata types hold the
// function whose Prototype or C function is `target`, directly, in a table, or
// as an upvalue of another function. Empty if none is found soon.
std::string NameFromModules(const Heap& heap, Address target, Address globals);

}  // namespace tickwell::lua
