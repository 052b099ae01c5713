// CodeObject reads the lines and names of a function. It is signal-safe.

#pragma once

#include <optional>

#include "runtime/cpython/describe.h"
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

  // Stands for it where nothing says that an address has been reused.
  uint64_t Fingerprint() const;

  void SendNote(tw_walk* walk, uint64_t id) const;

 private:
  CodeObject(const Memory& memory, Address address)
      : memory_(memory), address_(address) {}

  template <typename T = Address>
  T Field(uint32_t offset) const {
    return header_.At<T>(memory_.layout().InObject(offset));
  }

  const Memory& memory_;
  Address address_;
  Fields<kMaxCodeHeaderBytes> header_;
};

}  // namespace tickwell::cpython
