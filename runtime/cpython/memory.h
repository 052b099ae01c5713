// Reads Python's memory during one walk, through pointers that may be garbage.
// All of it is signal-safe.

#pragma once

#include <cstring>

#include "runtime/cpython/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

class Memory {
 public:
  Memory(const Interpreter& interpreter, tw_walk* walk)
      : interpreter_(interpreter), walk_(walk) {}

  const Interpreter& interpreter() const { return interpreter_; }
  const Layout& layout() const { return interpreter_.layout; }

  bool Copy(Address address, void* out, size_t size) const {
    if (interpreter_.runtime.Contains(address, size)) {
      std::memcpy(out, reinterpret_cast<const void*>(address), size);
      return true;
    }
    return tw_walk_read(walk_, address, out, size) != 0;
  }

  // Zero if it cannot be read.
  template <typename T = Address>
  T Get(Address address) const {
    T value;
    return Copy(address, &value, sizeof(value)) ? value : T{};
  }

 private:
  const Interpreter& interpreter_;
  tw_walk* walk_;
};

// A copy of the start of a structure.
template <size_t kBytes>
class Fields {
 public:
  bool Read(const Memory& memory, Address address, size_t size = kBytes) {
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
