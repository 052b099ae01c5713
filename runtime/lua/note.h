// What the walker writes down about a function when it first meets one, since
// Lua may free the function before it is named.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/lua/layout.h"

namespace tickwell::lua {

struct Note {
  static constexpr size_t kMaxCallers = 16;
  static constexpr size_t kMaxSourceBytes = 2048;

  Address target;  // A Prototype, or a C function.
  uint8_t is_c;
  uint8_t minor_version;
  uint32_t first_line;
  Address globals;
  // Its callers' Prototypes, then zeros. One of them may have defined it.
  Address callers[kMaxCallers];
  Address source_string;
  size_t source_bytes;
  // The start of the chunk's name: "@file", "=name", or its text. Only
  // `source_bytes` of it are sent.
  char source[kMaxSourceBytes];
};

}  // namespace tickwell::lua
