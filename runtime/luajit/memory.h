// Reads that cannot fault. Most of a walk's lie in the heap of LuaJIT's own
// allocator, where they need no system call. It is signal-safe.

#pragma once

#include "runtime/adapter/reads.h"
#include "runtime/luajit/layout.h"

namespace tickwell::luajit {

// Each segment that is read in place costs a system call to add.
class Memory : public adapter::Reads<4> {
 public:
  explicit Memory(const Dialect& dialect, tw_walk* walk = nullptr)
      : Reads(walk), dialect_(dialect) {}

  const Dialect& dialect() const { return dialect_; }

  // For the thread that is using `heap`, which LuaJIT's own allocator made.
  void ReadInPlace(Address heap, bool may_be_allocating) {
    constexpr size_t kSegmentAlignment = 4096;
    Address record = heap + Segment::kFirstOffset;
    for (Range& part : readable_) {
      Segment segment;
      if (record == 0 || !Read(record, segment)) return;
      const Range whole = {segment.start, segment.start + segment.bytes};
      // A segment is cut short or unmapped before the list says so, and another
      // thread may map the same pages. A true record is in the heap's own
      // header, or else in the segment that it describes.
      if ((whole.start | whole.end) % kSegmentAlignment != 0 ||
          (&part != readable_.data() && !whole.Contains(record)))
        return;
      if (char last = 0; !may_be_allocating || Read(whole.end - 1, last))
        part = whole;
      record = segment.next;
    }
  }

 private:
  const Dialect& dialect_;
};

}  // namespace tickwell::luajit
