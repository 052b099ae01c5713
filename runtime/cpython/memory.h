// Reads Python's memory during one walk, through pointers that may be garbage.
// All of it is signal-safe.

#pragma once

#include <cstring>

#include "runtime/adapter/reads.h"
#include "runtime/cpython/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

class Memory : public adapter::Reads<1, 8> {
 public:
  // `is_own_thread`: the thread whose memory it is cannot unmap any meanwhile.
  Memory(const Interpreter& interpreter, tw_walk* walk,
         bool is_own_thread = false)
      : Reads(walk, interpreter.is_elsewhere ? Range() : interpreter.runtime,
              is_own_thread),
        interpreter_(interpreter) {}

  // For a thread that has the GIL, and follows only pointers that it knows.
  struct Trusted {};
  Memory(const Interpreter& interpreter, Trusted)
      : Reads(nullptr, {1, UINTPTR_MAX}), interpreter_(interpreter) {}

  const Interpreter& interpreter() const { return interpreter_; }
  const Layout& layout() const { return interpreter_.layout; }

 private:
  const Interpreter& interpreter_;
};

// A copy of the start of a structure.
template <size_t kBytes>
class Fields {
 public:
  bool Read(const Memory& memory, Address address) {
    return memory.Read(address, bytes_);
  }
  bool Read(const Memory& memory, Address address, size_t size) {
    return size <= kBytes && memory.Copy(address, bytes_, size);
  }

  template <typename T = Address>
  T At(uint32_t offset) const {
    T value;
    std::memcpy(&value, bytes_ + offset, sizeof(value));
    return value;
  }

 private:
  unsigned char bytes_[kBytes];
};

}  // namespace tickwell::cpython
