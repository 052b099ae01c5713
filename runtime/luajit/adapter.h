// The two callbacks of LuaJIT's VM. Their `user` is an Adapter.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/luajit/build.h"
#include "tickwell/tickwell.h"

namespace tickwell::luajit {

struct Adapter {
  Build build;
  uint32_t interpreter_state = 0;
  uint32_t jit_state = 0;
  uint32_t c_state = 0;
};

// What the walker writes down when it first meets a function, which may be
// freed before it is named. A C function's has no `prototype` or `source`.
struct Note {
  Address target;
  Address globals;
  Prototype prototype;
  // Prototypes that may enclose it, then zeros.
  Address relatives[16];
  // The start of the chunk's name: "@file", "=name", or its text. Only as much
  // as is used is sent.
  char source[2048];
};

tw_walk_result WalkThread(void* user, void* context, tw_walk* walk);

int DescribeFunction(void* user, uint64_t id, const void* note_bytes,
                     size_t note_size, tw_function* function);

}  // namespace tickwell::luajit
