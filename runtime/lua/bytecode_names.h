#pragma once

#include <span>
#include <string>

#include "runtime/lua/heap.h"

namespace tickwell::lua {

// The variable or field to which the enclosing function's bytecode assigns
// the Prototype at `address`. That function is looked for in and under
// `candidates`, which may hold anything. Empty if there is no name.
std::string NameFromBytecode(const Heap& heap, Address address,
                             std::span<const Address> candidates);

}  // namespace tickwell::lua
