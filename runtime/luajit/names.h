// Looks for a function's name in a heap that another thread is using. What has
// been freed meanwhile gives no name or a wrong one, but never a fault.

#pragma once

#include <span>
#include <string>

#include "runtime/luajit/memory.h"

namespace tickwell::luajit {

std::string TextOfString(Address address, size_t max_bytes = 256);

// The variable or field that the enclosing function stores it in. That function
// must be one of `relatives`, or lie inside one. Empty if there is none.
std::string NameFromParent(const Memory& memory, Address prototype,
                           std::span<const Address> relatives);

// Where a Prototype or C function is found among the globals, the loaded
// modules and the types of userdata, such as "json.decode". Or empty.
std::string NameFromLoadedModules(const Memory& memory, Address target,
                                  Address globals);

}  // namespace tickwell::luajit
