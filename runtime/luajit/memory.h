// Reads that cannot fault. Most of a walk's lie in the heap of LuaJIT's own
// allocator, where they need no system call. It is signal-safe.

#pragma once

#include "runtime/adapter/reads.h"
#include "runtime/luajit/layout.h"

namespace tickwell::luajit {

// Each segment that is read in place costs a system call to add.
class Memory : public adapter::Reads<4> {
 public:
  using Reads::Reads;

  // For the thread that is using `heap`, which LuaJIT's own allocator made.
  void ReadInPlace(Address heap, bool may_be_allocating) {
    Segment segment = {.next = heap + Segment::kFirstOffset};
    for (Range& part : readable_) {
      if (segment.next == 0 || !Read(segment.next, segment)) return;
      // A segment is cut short or unmapped before the list says so.
      const Address end = segment.start + segment.bytes;
      if (char last = 0; !may_be_allocating || Read(end - 1, last)) {
        part = {segment.start, end};
      }
    }
  }
};

}  // namespace tickwell::luajit
