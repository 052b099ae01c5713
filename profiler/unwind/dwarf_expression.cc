#include "profiler/unwind/dwarf_expression.h"

#include <dwarf.h>

namespace tickwell::unwind {
namespace {

using MaybeWord = std::optional<uintptr_t>;

// A failure sticks, as in ByteCursor.
class OperandStack {
 public:
  bool ok() const { return ok_; }

  void Push(MaybeWord value) {
    ok_ = ok_ && value && size_ < kCapacity;
    if (ok_) values_[size_++] = *value;
  }
  uintptr_t Pop() {
    ok_ = ok_ && size_ > 0;
    return ok_ ? values_[--size_] : 0;
  }
  MaybeWord Peek(int depth) const {
    return depth < size_ ? MaybeWord(values_[size_ - 1 - depth]) : std::nullopt;
  }

 private:
  static constexpr int kCapacity = 8;
  uintptr_t values_[kCapacity];
  int size_ = 0;
  bool ok_ = true;
};

// Empty if `opcode` is not a constant.
SIGNAL_SAFE MaybeWord ReadConstant(uint8_t opcode, ByteCursor& in) {
  if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
  switch (opcode) {
    case DW_OP_const1u:
      return in.Byte();
    case DW_OP_const1s:
      return int64_t{in.Fixed<int8_t>()};
    case DW_OP_const2u:
      return in.Fixed<uint16_t>();
    case DW_OP_const2s:
      return in.Fixed<int16_t>();
    case DW_OP_const4u:
      return in.Fixed<uint32_t>();
    case DW_OP_const4s:
      return in.Fixed<int32_t>();
    case DW_OP_const8u:
    case DW_OP_const8s:
      return in.Fixed<uint64_t>();
    case DW_OP_constu:
      return in.Unsigned();
    case DW_OP_consts:
      return in.Signed();
    default:
      return {};
  }
}

SIGNAL_SAFE MaybeWord ApplyBinary(uint8_t opcode, uintptr_t a, uintptr_t b) {
  const auto order = static_cast<intptr_t>(a) <=> static_cast<intptr_t>(b);
  switch (opcode) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_shl:
      return b < 64 ? a << b : 0;
    case DW_OP_shr:
      return b < 64 ? a >> b : 0;
    case DW_OP_eq:
      return a == b;
    case DW_OP_ne:
      return a != b;
    case DW_OP_lt:
      return std::is_lt(order);
    case DW_OP_le:
      return std::is_lteq(order);
    case DW_OP_gt:
      return std::is_gt(order);
    case DW_OP_ge:
      return std::is_gteq(order);
    default:
      return {};
  }
}

}  // namespace

MaybeWord EvaluateExpression(ByteCursor in, MaybeWord cfa,
                             const RegisterSet& registers, SafeReader& reader) {
  OperandStack stack;
  if (cfa) stack.Push(cfa);
  while (!in.done() && stack.ok()) {
    const uint8_t opcode = in.Byte();
    if (const MaybeWord constant = ReadConstant(opcode, in)) {
      stack.Push(constant);
    } else if (opcode == DW_OP_bregx ||
               (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)) {
      const MaybeWord base = registers.Get(
          opcode == DW_OP_bregx ? in.Unsigned() : opcode - DW_OP_breg0);
      if (!base) return {};
      stack.Push(*base + in.Signed());
    } else if (opcode == DW_OP_deref) {
      uintptr_t word;
      if (!reader.Read(stack.Pop(), &word)) return {};
      stack.Push(word);
    } else if (opcode == DW_OP_plus_uconst) {
      stack.Push(stack.Pop() + in.Unsigned());
    } else if (opcode == DW_OP_dup || opcode == DW_OP_over) {
      stack.Push(stack.Peek(opcode == DW_OP_dup ? 0 : 1));
    } else if (opcode == DW_OP_drop) {
      stack.Pop();
    } else if (opcode != DW_OP_nop) {
      const uintptr_t right = stack.Pop();
      stack.Push(ApplyBinary(opcode, stack.Pop(), right));
    }
  }
  return in.ok() && stack.ok() ? stack.Peek(0) : std::nullopt;
}

}  // namespace tickwell::unwind
