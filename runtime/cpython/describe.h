// Names the functions that CPython's walker has written notes for.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tickwell/tickwell.h"

namespace tickwell::cpython {

// It holds all that is needed, as the code object may soon be gone.
struct Note {
  static constexpr size_t kMaxNameBytes = 1024;
  static constexpr size_t kMaxPathBytes = 3000;

  uint32_t first_line;
  // The name and the file, each ending in a zero. The rest is not sent.
  char texts[kMaxNameBytes + kMaxPathBytes];
};

// The VM's `describe` callback. It trusts nothing in the note.
inline int DescribeCode(void* /*user*/, uint64_t /*id*/, const void* note,
                        size_t note_size, tw_function* function) {
  const char* bytes = static_cast<const char*>(note);
  if (note_size <= offsetof(Note, texts) || bytes[note_size - 1] != '\0')
    return 0;
  std::memcpy(&function->line, bytes, sizeof(Note::first_line));
  function->name = bytes + offsetof(Note, texts);
  function->resource = function->name + strlen(function->name) + 1;
  return function->resource != bytes + note_size;
}

}  // namespace tickwell::cpython
