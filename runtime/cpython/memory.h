// Reads Python's memory during one walk, through pointers that may be garbage.
// All of it is signal-safe.

#pragma once

#include <cstring>

#include "runtime/cpython/interpreter.h"
#include "tickwell/tickwell.h"

namespace tickwell::cpython {

class Memory {
 public:
  // `is_own_thread`: the thread whose memory it is cannot unmap any meanwhile.
  Memory(const Interpreter& interpreter, tw_walk* walk,
         bool is_own_thread = false)
      : interpreter_(interpreter), walk_(walk), is_own_thread_(is_own_thread) {}

  const Interpreter& interpreter() const { return interpreter_; }
  const Layout& layout() const { return interpreter_.layout; }

  bool Copy(Address address, void* out, size_t size) const {
    return tw_walk_read(walk_, address, out, size) != 0;
  }

  // The same, but with no call for a page that this walk has read already.
  template <typename T>
  bool Read(Address address, T& value) const {
    // A value that straddles two pages finds another page in the slot.
    if (SlotOf(address) == PageTag(address + sizeof(T) - 1) ||
        interpreter_.runtime.Contains(address, sizeof(T))) {
      std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(T));
      return true;
    }
    if (!Copy(address, &value, sizeof(T))) return false;
    if (is_own_thread_) SlotOf(address) = PageTag(address);
    return true;
  }

  // Zero if it cannot be read.
  template <typename T = Address>
  T Get(Address address) const {
    T value;
    return Read(address, value) ? value : T{};
  }

 private:
  static constexpr Address kPageBytes = 4096;
  static constexpr size_t kSlots = 8;

  // Never zero, which marks an empty slot.
  static Address PageTag(Address address) { return address | (kPageBytes - 1); }
  Address& SlotOf(Address address) const {
    return readable_pages_[address / kPageBytes % kSlots];
  }

  const Interpreter& interpreter_;
  tw_walk* walk_;
  bool is_own_thread_;
  mutable Address readable_pages_[kSlots] = {};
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
