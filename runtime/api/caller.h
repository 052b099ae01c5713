#pragma once

#include <cstdint>

#include "profiler/unwind/registers.h"

namespace tickwell::api {

// Where the function that this is inlined into was called from, so that a stack
// walked from there has none of the library's frames.
[[gnu::always_inline]] inline unwind::Registers RegistersOfCaller() {
  return {.pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - 1,
          .sp = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
          .fp = *static_cast<const uintptr_t*>(__builtin_frame_address(0))};
}

}  // namespace tickwell::api
