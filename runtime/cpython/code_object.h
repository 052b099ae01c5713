// CodeObject reads the lines and names of a function. It is signal-safe.

#pragma once

#include <optional>

#include "runtime/cpython/memory.h"

namespace tickwell::cpython {

class CodeObject {
 public:
  // For a frame that is still being set up, or is one of the interpreter's
  // trampolines. Python's own tracebacks leave those out.
  static constexpr uint32_t kNotStarted = 0;

  // Nothing unless there is a live code object at `address`.
  static std::optional<CodeObject> Read(const Memory& memory, Address address);

  // Nothing if the instruction is not one of this function's.
  std::optional<uint32_t> LineAt(Address instruction) const;

  // The note holds all that DescribeCode needs, as the object may soon be gone.
  void SendNote(tw_walk* walk, uint64_t id) const;

 private:
  static constexpr size_t kMaxHeaderBytes = 200;

  CodeObject(const Memory& memory, Address address)
      : memory_(memory), address_(address) {}

  const Memory& memory_;
  Address address_;
  Fields<kMaxHeaderBytes> header_;
};

// The VM's `describe` callback.
int DescribeCode(void* user, uint64_t id, const void* note, size_t note_size,
                 tw_function* function);

}  // namespace tickwell::cpython
