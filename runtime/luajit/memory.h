// Reads that cannot fault. Most of a walk's lie in the heap of LuaJIT's own
// allocator, where they need no system call. It is signal-safe.

#pragma once

#include <cstring>

#include "runtime/luajit/layout.h"

namespace tickwell::luajit {

class Memory {
 public:
  // For any thread, even while another frees what it reads.
  Memory() = default;
  explicit Memory(tw_walk* walk) : checked_(walk, {}) {}

  // For the thread that is using `heap`, which LuaJIT's own allocator made.
  void ReadInPlace(Address heap, bool may_be_allocating) {
    Segment segment = {.next = heap + Segment::kFirstOffset};
    for (Range& part : in_place_) {
      if (segment.next == 0 || !Read(segment.next, segment)) return;
      // A segment is cut short or unmapped before the list says so.
      const Address end = segment.start + segment.bytes;
      if (char last = 0; !may_be_allocating || Read(end - 1, last)) {
        part = {segment.start, end};
      }
    }
  }

  bool Copy(Address address, void* out, size_t size) const {
    for (const Range& part : in_place_) {
      if (part.Contains(address) && size <= part.end - address) {
        std::memcpy(out, reinterpret_cast<const void*>(address), size);
        return true;
      }
    }
    return checked_.Copy(address, out, size);
  }
  template <typename T>
  bool Read(Address address, T& out) const {
    return Copy(address, &out, sizeof(out));
  }
  template <typename T>
  bool ReadObject(Address address, T& out) const {
    return Read(address, out) && out.type == T::kType;
  }

 private:
  lua::Memory checked_;
  // The newest segments. Each costs a system call to add.
  Range in_place_[4];
};

}  // namespace tickwell::luajit
