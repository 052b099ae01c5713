#include "runtime/luajit/calls.h"

namespace tickwell::luajit {
namespace {

constexpr size_t kMaxInstructionsSearched = 1 << 13;

// For a closure that a trace keeps in a register.
bool FindPrototypeAround(const Memory& memory, Address pc, Call& call) {
  Instruction instruction = {};
  for (size_t step = 0; instruction.opcode < memory.dialect().first_header;
       ++step) {
    pc -= sizeof(Instruction);
    if (step == kMaxInstructionsSearched || !memory.Read(pc, instruction)) {
      return false;
    }
  }
  call.kind = Call::Kind::kLua;
  call.target = pc - sizeof(Prototype);
  return memory.ReadObject(call.target, call.prototype);
}

}  // namespace

uint32_t LineOf(const Memory& memory, const Call& call) {
  const Prototype& prototype = call.prototype;
  if (call.pc == 0 || prototype.lines == 0) return 0;
  const size_t started =
      (call.pc - call.target - sizeof(Prototype)) / sizeof(Instruction);
  // The header has no row.
  if (started < 2) return prototype.first_line;
  const size_t width = prototype.line_count <= UINT8_MAX    ? 1
                       : prototype.line_count <= UINT16_MAX ? 2
                                                            : 4;
  uint32_t offset = 0;
  memory.Copy(prototype.lines + (started - 2) * width, &offset, width);
  return prototype.first_line + offset;
}

CallCursor::Step CallCursor::Next(Call& call) {
  while (!is_at_end()) {
    if (base_ % kSlotBytes != 0 || !slots_.Contains(base_ - 2 * kSlotBytes)) {
      return Step::kTorn;
    }
    call.is_compiled = trace_ != nullptr && base_ >= trace_->base();
    // LuaJIT pushes such a frame to raise some errors.
    const bool is_dummy =
        !call.is_compiled && Value{SlotBelowBase(2)}.As<State>() != 0;
    if ((!is_dummy && !ReadCall(call)) || !MoveToCaller(call)) {
      return Step::kTorn;
    }
    if (!is_dummy) return Step::kFound;
  }
  return Step::kEnd;
}

uint64_t CallCursor::SlotBelowBase(size_t count) const {
  const Address address = base_ - count * kSlotBytes;
  if (trace_ != nullptr && address >= trace_->base()) {
    return trace_->ConstantAt(address);
  }
  uint64_t bits = 0;
  return memory_->Read(address, bits) ? bits : 0;
}

bool CallCursor::ReadFunction(Address address, Call& call) const {
  Function function;
  if (!memory_->ReadObject(address, function)) return false;
  if (function.kind == Function::kC) {
    call.kind = Call::Kind::kC;
    return memory_->Read(address + sizeof(Function), call.target);
  }
  if (function.kind != Function::kLua) {
    call.kind = Call::Kind::kBuiltin;
    call.target = function.kind;
    return true;
  }
  call.kind = Call::Kind::kLua;
  call.target = function.code - sizeof(Prototype);
  return memory_->ReadObject(call.target, call.prototype);
}

bool CallCursor::ReadCall(Call& call) const {
  // After a tail call within a trace, the stack still has the old function.
  const Address constant =
      call.is_compiled ? trace_->ConstantAt(base_ - 2 * kSlotBytes) : 0;
  bool is_read = ReadFunction(
      constant != 0 ? constant : Value{SlotBelowBase(2)}.As<Function>(), call);
  if (call.is_compiled && constant == 0 && pc_ != 0 &&
      !(is_read && call.Holds(pc_))) {
    is_read = FindPrototypeAround(*memory_, pc_, call);
  }
  call.pc = call.Holds(pc_) ? pc_ : 0;
  return is_read && (call.pc != 0 || !pc_is_return_address_);
}

bool CallCursor::MoveToCaller(Call& call) {
  Link link = {SlotBelowBase(1)};
  if (link.is_vararg()) {
    if (link.distance() >= base_ - slots_.start) return false;
    base_ -= link.distance();
    link = {SlotBelowBase(1)};
  }
  call.is_from_c = link.is_from_c();
  pc_is_return_address_ = link.is_return_address();
  pc_ = 0;
  uint64_t distance = link.distance();
  if (link.is_return_address()) {
    Instruction instruction;
    if (!memory_->Read(link.bits - sizeof(instruction), instruction)) {
      return false;
    }
    pc_ = link.bits;
    distance = instruction.frame_bytes();
  } else if (link.is_continuation()) {
    call.is_from_c = SlotBelowBase(4) == kFfiCallbackContinuation;
    if (!call.is_from_c) pc_ = SlotBelowBase(3);
  }
  if (distance == 0 || distance >= base_ - slots_.start) return false;
  base_ -= distance;
  return true;
}

}  // namespace tickwell::luajit
