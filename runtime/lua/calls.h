// Reads the calls of a Lua state and of the coroutines that it is running.
// All of it is signal-safe.

#pragma once

#include <cstdint>

#include "runtime/lua/heap.h"

namespace tickwell::lua {

struct Activation {
  Address target = 0;  // A Prototype, or a C function.
  bool is_c = false;
  bool is_fresh = false;      // See Call::is_fresh.
  bool is_outermost = false;  // Called by the host.
  Address pc = 0;             // As last saved.
};

// A state, and each coroutine that the one before it is resuming.
struct ResumeChain {
  // Lua refuses to nest C calls deeper than this.
  static constexpr size_t kMaxLength = 200;

  // Only the interpreter's own functions are taken to resume anything.
  ResumeChain(const Heap& memory, Address address, Range interpreter);

  Address states[kMaxLength];
  Address calls[kMaxLength];  // The newest call of each.
  size_t length = 0;
  Address globals = 0;
};

// Goes through a chain's calls, leaf first. A copy goes on from the same place.
class CallCursor {
 public:
  enum class Step { kFound, kEnd, kTorn };

  CallCursor(const Heap& memory, const ResumeChain& chain)
      : memory_(memory), chain_(chain), states_left_(chain.length) {}

  Step Next(Activation& activation);
  // That of the last Lua function found.
  const Prototype& prototype() const { return prototype_; }

 private:
  bool ReadActivation(const Call& call, Activation& activation);

  const Heap& memory_;
  const ResumeChain& chain_;
  size_t states_left_;
  State state_ = {};  // Read only for 5.1.
  Address next_call_ = 0;
  Address closure_ = 0;
  Address prototype_address_ = 0;
  Prototype prototype_ = {};
};

// The line of the instruction before `pc`; zero if the code is stripped.
uint32_t LineAt(const Heap& memory, const Prototype& prototype, Address pc);

}  // namespace tickwell::lua
