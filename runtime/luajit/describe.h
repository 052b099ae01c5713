// Names the functions that LuaJIT's walker has written notes for.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/luajit/layout.h"
#include "tickwell/tickwell.h"

namespace tickwell::luajit {

// What the walker writes down when it first meets a function, which may be
// freed before it is named. A C function's has no `prototype` or `source`.
struct Note {
  Address target;
  Address globals;
  Dialect dialect;
  Prototype prototype;
  // Prototypes that may enclose it, then zeros.
  Address relatives[16];
  // The start of the chunk's name: "@file", "=name", or its text; for a
  // built-in that is written in Lua, its own name. Only as much as is used is
  // sent.
  char source[2048];
};

// The VM's `describe` callback. It trusts nothing in the note.
int DescribeFunction(void* user, uint64_t id, const void* note_bytes,
                     size_t note_size, tw_function* function);

}  // namespace tickwell::luajit
