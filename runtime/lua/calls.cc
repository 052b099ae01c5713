#include "runtime/lua/calls.h"

#include <algorithm>
#include <utility>

namespace tickwell::lua {
namespace {

// Lua anchors a line number at least this often.
constexpr int kInstructionsPerAnchor = 128;

// coroutine.wrap's function has its coroutine as an upvalue; coroutine.resume
// and coroutine.close have it as an argument.
Address CoroutineOfCall(const Heap& memory, const State& state,
                        Range interpreter) {
  Call call;
  Value function;
  if (!memory.ReadCall(state.call, state, call) || !call.is_c ||
      !memory.ReadValue(call.function, function) ||
      !interpreter.Contains(memory.TargetOf(function))) {
    return 0;
  }
  Value operand;
  const Address place = function.tag == Tag::kCClosure &&
                                memory.UpvalueCountOf(function.pointer) != 0
                            ? memory.UpvaluesOf(function.pointer)
                            : call.function + sizeof(Value);
  return memory.ReadValue(place, operand) && operand.tag == Tag::kThread
             ? operand.pointer
             : 0;
}

}  // namespace

ResumeChain::ResumeChain(const Heap& memory, Address address,
                         Range interpreter) {
  State state;
  while (address != 0 && length < kMaxLength &&
         memory.ReadState(address, state) && state.has_calls() &&
         std::find(calls, calls + length, state.call) == calls + length) {
    globals = state.globals;
    states[length] = address;
    calls[length++] = state.call;
    address = CoroutineOfCall(memory, state, interpreter);
  }
}

CallCursor::Step CallCursor::Next(Activation& activation) {
  while (true) {
    const bool is_newest = next_call_ == 0;
    if (is_newest) {
      if (states_left_ == 0) return Step::kEnd;
      next_call_ = chain_.calls[--states_left_];
      if (memory_.dialect().is_ancient() &&
          !memory_.ReadState(chain_.states[states_left_], state_))
        return Step::kTorn;
    }
    Call call;
    if (!memory_.ReadCall(next_call_, state_, call)) return Step::kTorn;
    next_call_ = call.previous;
    if (call.previous == 0) continue;
    if (ReadActivation(call, activation)) return Step::kFound;
    // Only the newest call can be half entered or half left.
    if (!is_newest) return Step::kTorn;
  }
}

bool CallCursor::ReadActivation(const Call& call, Activation& activation) {
  Value function;
  if (!memory_.ReadValue(call.function, function)) return false;
  activation = {
      .is_c = call.is_c, .is_fresh = call.is_fresh, .pc = call.saved_pc};
  if (activation.is_c == (function.tag == Tag::kLuaClosure)) return false;
  if (activation.is_c) {
    Call caller;
    activation.is_outermost = states_left_ == 0 &&
                              memory_.ReadCall(call.previous, state_, caller) &&
                              caller.previous == 0;
    state_.saved_pc = 0;
    activation.target = memory_.TargetOf(function);
    return activation.target != 0;
  }
  if (function.pointer != closure_) {
    closure_ = 0;
    prototype_address_ = memory_.TargetOf(function);
    if (!memory_.ReadPrototype(prototype_address_, prototype_)) return false;
    closure_ = function.pointer;
  }
  activation.target = prototype_address_;
  // 5.1 stores a call's pc there only once it makes a call itself.
  if (const Address newest = std::exchange(state_.saved_pc, 0);
      newest != 0 && prototype_.Holds(newest))
    activation.pc = newest;
  return prototype_.Holds(activation.pc);
}

uint32_t LineAt(const Heap& memory, const Prototype& prototype, Address pc) {
  const int64_t index = static_cast<int64_t>((pc - prototype.code) / 4) - 1;
  if (index >= prototype.line_delta_count) return 0;
  if (memory.dialect().is_old()) {
    return index < 0 ? prototype.first_line
                     : memory.Get<uint32_t>(prototype.line_deltas + 4 * index);
  }
  LineAnchor anchor = {-1, static_cast<int32_t>(prototype.first_line)};
  for (int64_t i = std::max<int64_t>(0, index / kInstructionsPerAnchor - 1);
       i < prototype.line_anchor_count; ++i) {
    LineAnchor next;
    if (!memory.Read(prototype.line_anchors + i * sizeof(next), next)) return 0;
    if (next.pc > index) break;
    anchor = next;
  }
  int8_t deltas[2 * kInstructionsPerAnchor];
  const auto count = static_cast<size_t>(index - anchor.pc);
  if (count > sizeof(deltas) ||
      (count != 0 &&
       !memory.Copy(prototype.line_deltas + anchor.pc + 1, deltas, count))) {
    return 0;
  }
  uint32_t line = anchor.line;
  for (size_t i = 0; i < count; ++i) line += deltas[i];
  return line;
}

}  // namespace tickwell::lua
