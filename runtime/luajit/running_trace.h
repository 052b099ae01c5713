// RunningTrace knows the calls that a trace has inlined where it is running.
//
// A trace writes nothing of them to the state's stack. But its snapshots, made
// for leaving it early, list their functions and links as constants. Code
// between two snapshots is taken to be where the first one is.
//
// It is signal-safe.

#pragma once

#include <cstdint>

#include "runtime/luajit/memory.h"

namespace tickwell::luajit {

class RunningTrace {
 public:
  // Until Locate succeeds, it has the lowest call alone.
  RunningTrace(const Memory& memory, Address globals, Address base)
      : memory_(memory), globals_(globals), base_(base), top_base_(base) {}

  // `native_pc` is running, or else is in a subroutine of the interpreter's,
  // whose return address is among `native_stack`.
  bool Locate(Address native_pc, Range native_stack);

  Address base() const { return base_; }
  Address top_base() const { return top_base_; }
  Address pc() const { return pc_; }
  // The number or untagged pointer that belongs in a stack slot, or 0 if it is
  // not a constant.
  uint64_t ConstantAt(Address slot) const;

 private:
  bool ReadTrace(uint32_t number);
  bool FindTraceAround(Address native_pc);
  bool ReadSnapshotAt(Address native_pc);

  const Memory& memory_;
  const Address globals_;
  const Address base_;
  Address top_base_;
  Address pc_ = 0;
  Trace trace_ = {};
  size_t slot_count_ = 0;
  SnapshotSlot slots_[UINT8_MAX];
};

}  // namespace tickwell::luajit
