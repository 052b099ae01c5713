#include "runtime/lua/calls.h"

#include <algorithm>

namespace tickwell::lua {
namespace {

// Lua anchors a line number at least this often.
constexpr int kInstructionsPerAnchor = 128;

// coroutine.wrap's function has its coroutine as an upvalue; coroutine.resume
// and coroutine.close have it as an argument.
Address CoroutineOfCall(const Memory& memory, Address address,
                        Range interpreter) {
  Call call;
  Value function;
  if (!memory.Read(address, call) || (call.flags & Call::kIsC) == 0 ||
      !memory.Read(call.function, function) ||
      !interpreter.Contains(TargetOf(memory, function))) {
    return 0;
  }
  Value operand;
  const Address place = function.tag == Tag::kCClosure
                            ? function.pointer + Closure::kUpvaluesOffset
                            : call.function + sizeof(Value);
  return memory.Read(place, operand) && operand.tag == Tag::kThread
             ? operand.pointer
             : 0;
}

}  // namespace

ResumeChain::ResumeChain(const Memory& memory, Address address,
                         Range interpreter) {
  State state;
  while (address != 0 && length < kMaxLength &&
         memory.ReadObject(address, state) && state.status == 0 &&
         state.call != address + State::kBaseCallOffset &&
         std::find(calls, calls + length, state.call) == calls + length) {
    globals = state.globals;
    states[length] = address;
    calls[length++] = state.call;
    address = CoroutineOfCall(memory, state.call, interpreter);
  }
}

CallCursor::Step CallCursor::Next(Activation& activation) {
  while (true) {
    const bool is_newest = next_call_ == 0;
    if (is_newest) {
      if (states_left_ == 0) return Step::kEnd;
      next_call_ = chain_.calls[--states_left_];
    }
    Call call;
    if (!memory_.Read(next_call_, call)) return Step::kTorn;
    next_call_ = call.previous;
    if (call.previous == 0) continue;
    if (ReadActivation(call, activation)) return Step::kFound;
    // Only the newest call can be half entered or half left.
    if (!is_newest) return Step::kTorn;
  }
}

bool CallCursor::ReadActivation(const Call& call, Activation& activation) {
  Value function;
  if (!memory_.Read(call.function, function)) return false;
  activation = {.is_c = (call.flags & Call::kIsC) != 0,
                .is_fresh = (call.flags & Call::kIsFresh) != 0,
                .pc = call.saved_pc};
  if (activation.is_c == (function.tag == Tag::kLuaClosure)) return false;
  if (activation.is_c) {
    Call caller;
    activation.is_outermost = states_left_ == 0 &&
                              memory_.Read(call.previous, caller) &&
                              caller.previous == 0;
    activation.target = TargetOf(memory_, function);
    return activation.target != 0;
  }
  if (function.pointer != closure_) {
    closure_ = 0;
    prototype_address_ = TargetOf(memory_, function);
    if (!memory_.ReadObject(prototype_address_, prototype_)) return false;
    closure_ = function.pointer;
  }
  activation.target = prototype_address_;
  return prototype_.Holds(call.saved_pc);
}

uint32_t LineAt(const Memory& memory, const Prototype& prototype, Address pc) {
  const int64_t index = static_cast<int64_t>((pc - prototype.code) / 4) - 1;
  if (index >= prototype.line_delta_count) return 0;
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

Address TargetOf(const Memory& memory, const Value& value) {
  if (value.tag == Tag::kLightCFunction) return value.pointer;
  Address target = 0;
  if (value.tag == Tag::kLuaClosure || value.tag == Tag::kCClosure) {
    memory.Read(value.pointer + offsetof(Closure, target), target);
  }
  return target;
}

}  // namespace tickwell::lua
