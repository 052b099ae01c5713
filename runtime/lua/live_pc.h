// Finds the bytecode instruction that the interpreter is running.
//
// Lua saves its pc only before calls and errors, so in a loop without calls the
// saved one stays on the loop's first line. The live one is in a register.
// Which register is the compiler's choice, so samples vote: it is the one that
// points into the running function's code most often. Signal-safe.

#pragma once

#include "runtime/lua/layout.h"

namespace tickwell::lua {

// `loop` is the native frame of the bytecode loop. Returns zero if unknown.
Address FindLivePc(const Memory& memory, const tw_walk& walk,
                   const tw_native_frame& loop, const Prototype& prototype);

}  // namespace tickwell::lua
