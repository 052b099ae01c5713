// What is learnt, once, about the Lua that this process runs. A state of our
// own is probed for it, so the program's states are never touched.

#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "runtime/lua/calls.h"

namespace tickwell::lua {

struct Builtin {
  Address function;
  std::string name;
};

struct Interpreter {
  // Why its stacks cannot be read; empty if they can.
  std::string problem;

  const Dialect* dialect = &kLinkedDialect;
  Range code;                     // All of Lua's own native code.
  Range execute;                  // The bytecode loop.
  std::vector<Builtin> builtins;  // By address.
  Address heap_start = 0;
  // luaL_newstate's allocator, if it is just realloc and free; else zero.
  Address plain_allocator = 0;
  // A main state lies at this offset in an allocation of this size.
  size_t state_offset = 0;
  size_t state_block_bytes = 0;

  // Signal-safe. Null if `function` is not one.
  const Builtin* FindBuiltin(Address function) const {
    const auto found =
        std::ranges::lower_bound(builtins, function, {}, &Builtin::function);
    return found != builtins.end() && found->function == function ? &*found
                                                                  : nullptr;
  }
};

// Calls no function that other versions of Lua lack, unless it is 5.4.
Interpreter ProbeInterpreter();

}  // namespace tickwell::lua
