// EntryFinder goes up a native stack from one entry into LuaJIT to the next.
// This is how states are found: nothing has to announce them. It is
// signal-safe.
//
// Traces, and parts of the interpreter, have no true unwind information. Where
// one of them has led the unwinder astray, it is set right at the entry.

#pragma once

#include <optional>

#include "runtime/luajit/build.h"
#include "runtime/luajit/calls.h"
#include "runtime/luajit/memory.h"

namespace tickwell::luajit {

struct Entry {
  Address address = 0;
  EntryFrame frame;
  State state;
  size_t native_index = 0;
  // The innermost frame of the interpreter or a trace under this entry.
  tw_native_frame running;
  // Where the same state's last entry left off, if there was one.
  std::optional<CallCursor> calls;
};

class EntryFinder {
 public:
  EntryFinder(const Build& build, const Memory& memory, tw_walk* walk)
      : build_(build), memory_(memory), walk_(walk) {}

  bool Next(Entry& entry);
  // Keeps `calls` for the next outer entry of the same state.
  void Suspend(const Entry& entry, const CallCursor& calls);

 private:
  struct Awaited {
    Address entry = 0;
    CallCursor calls;
  };
  // States whose entries alternate on one native stack.
  static constexpr size_t kMaxAwaited = 4;

  Awaited* FindAwaited(Address entry);
  void TakeCalls(Entry& entry);
  bool FindBeyondNativeFrames(Entry& entry);
  bool MayRunLua(Address native_pc) const;
  bool FindAbove(Address stack_address, Entry& entry);

  const Build& build_;
  const Memory& memory_;
  tw_walk* walk_;
  size_t next_index_ = 0;
  Awaited awaited_[kMaxAwaited];
  size_t awaited_count_ = 0;
};

}  // namespace tickwell::luajit
