// Learns what it can of a Lua from its binary, without running any of it.

#pragma once

#include "runtime/adapter/outside.h"
#include "runtime/lua/interpreter.h"

namespace tickwell::lua {

// Nothing if that binary holds no Lua. Its built-ins are not listed.
std::optional<Interpreter> DiscoverInterpreter(adapter::OtherProcess& process,
                                               const adapter::Binary& binary);

}  // namespace tickwell::lua
