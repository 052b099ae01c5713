// What is learnt, once, about the LuaJIT in this process.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/luajit/layout.h"

namespace tickwell::luajit {

struct Builtin {
  Address target;  // As in a Call; 0 if it is written in Lua.
  std::string name;
};

struct Build {
  // Null if it is not one of LuaJIT's.
  const Builtin* FindBuiltin(Address target) const {
    const auto found =
        std::ranges::lower_bound(builtins, target, {}, &Builtin::target);
    return found != builtins.end() && found->target == target ? &*found
                                                              : nullptr;
  }

  bool layout_matches = false;
  Dialect dialect = {};
  Range interpreter;  // One function, written in assembly.
  Address address_in_interpreter = 0;
  Range code;  // All of LuaJIT.
  Address ffi_call = 0;
  Address own_allocator = 0;      // 0 if its heap cannot be read in place.
  std::vector<Builtin> builtins;  // By target. None from outside.
};

inline bool IsNameOfLuaJitAlone(std::string_view file) {
  return file.starts_with("luajit") || file.starts_with("libluajit");
}

// Runs a script in a state of its own, with the compiler off, and compares what
// is read there with LuaJIT's debug interface.
Build ProbeBuild();

}  // namespace tickwell::luajit
