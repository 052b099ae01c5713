// Addresses in a runtime's code and heap, and reads of them that cannot fault.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "runtime/lua/host.h"

namespace tickwell::lua {

using Address = uintptr_t;

struct Range {
  Address start = 0;
  Address end = 0;

  bool Contains(Address address) const { return address - start < end - start; }
};

// Reads that cannot fault: a walker's, or else ones that are safe while another
// thread frees what they read.
class Memory {
 public:
  Memory() = default;
  Memory(tw_walk* walk, Range readable) : walk_(walk), readable_(readable) {}

  bool Copy(Address address, void* out, size_t size) const {
    if (readable_.Contains(address) && size <= readable_.end - address) {
      std::memcpy(out, reinterpret_cast<const void*>(address), size);
      return true;
    }
    return CopyFromHost(walk_, address, out, size);
  }
  template <typename T>
  bool Read(Address address, T& out) const {
    return Copy(address, &out, sizeof(T));
  }
  // Also checks that the collectable object there is of that type.
  template <typename T>
  bool ReadObject(Address address, T& out) const {
    return Read(address, out) && out.type == T::kType;
  }

 private:
  tw_walk* walk_ = nullptr;
  Range readable_;
};

inline constexpr size_t kMaxCopiedBytes = 16 << 20;

template <typename T>
std::vector<T> CopyArray(Address address, size_t count) {
  std::vector<T> items(count <= kMaxCopiedBytes / sizeof(T) ? count : 0);
  if (!Memory().Copy(address, items.data(), items.size() * sizeof(T)))
    return {};
  return items;
}

// By the unwind tables; empty if they have none there. Not signal-safe.
Range FunctionAround(Address address);

}  // namespace tickwell::lua
