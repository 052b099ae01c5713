// Reads a state's calls off its stack, innermost first. It is signal-safe.

#pragma once

#include "runtime/luajit/memory.h"
#include "runtime/luajit/running_trace.h"

namespace tickwell::luajit {

struct Call {
  enum class Kind : uint8_t { kLua, kC, kBuiltin };

  // Whether `address`, which points after an instruction, is in this function.
  bool Holds(Address address) const {
    return kind == Kind::kLua && address % sizeof(Instruction) == 0 &&
           address - target - sizeof(Prototype) <=
               sizeof(Instruction) * prototype.instruction_count;
  }

  Kind kind = Kind::kLua;
  Address target = 0;  // A Prototype, a C function, or a built-in's number.
  Prototype prototype = {};
  Address pc = 0;  // After the running instruction; 0 if that is not known.
  bool is_compiled = false;
  bool is_from_c = false;  // So it is the outermost call of its EntryFrame.
};

// The line that a Lua function is running, or 0.
uint32_t LineOf(const Memory& memory, const Call& call);

class CallCursor {
 public:
  enum class Step { kFound, kEnd, kTorn };

  CallCursor() = default;
  // `pc` is dropped unless it is in the function at `base`.
  CallCursor(const Memory& memory, const State& state, Address base, Address pc,
             const RunningTrace* trace = nullptr)
      : memory_(&memory),
        slots_(state.slots()),
        trace_(trace),
        base_(base),
        pc_(pc) {}

  Step Next(Call& call);

  // A link from C does not say where the caller is; the caller's entry does.
  void SuggestPc(Address pc) {
    if (pc_ == 0) pc_ = pc;
  }
  bool is_at_end() const { return base_ == slots_.start + 2 * kSlotBytes; }

 private:
  uint64_t SlotBelowBase(size_t count) const;
  bool ReadFunction(Address address, Call& call) const;
  bool ReadCall(Call& call) const;
  bool MoveToCaller(Call& call);

  const Memory* memory_ = nullptr;
  Range slots_;
  const RunningTrace* trace_ = nullptr;
  Address base_ = 0;
  Address pc_ = 0;
  bool pc_is_return_address_ = false;
};

}  // namespace tickwell::luajit
