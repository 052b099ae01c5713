#include "profiler/unwind/cfi_rows.h"

#include <dwarf.h>

#include <algorithm>

namespace tickwell::unwind {

CfiRows::CfiRows(const ByteSource& source, const Fde& fde)
    : source_(source),
      fde_(fde),
      in_(source, fde.common_instructions),
      code_{fde.code.start, fde.code.start} {
  while (!in_.done()) RunInstruction();
  initial_ = row_;
  if (fde.return_register >= kRegisterCount) in_.Fail();
  if (in_.ok()) in_ = ByteCursor(source, fde.instructions);
}

bool CfiRows::Next() {
  code_.start = code_.end;
  if (code_.start >= fde_.code.end) return false;
  uint64_t advance = 0;
  while (advance == 0 && !in_.done()) advance = RunInstruction();
  const uint64_t left = fde_.code.end - code_.start;
  code_.end += advance == 0 ? left : std::min(advance, left);
  return in_.ok();
}

bool CfiRows::AdvanceTo(uintptr_t address) {
  while (Next()) {
    if (code_.Contains(address)) return true;
  }
  return false;
}

uint64_t CfiRows::RunInstruction() {
  const uint8_t byte = in_.Byte();
  // Three instructions carry an operand in their low six bits.
  const uint8_t opcode = byte < DW_CFA_advance_loc ? byte : byte & 0xc0;
  const uint64_t unit = fde_.code_alignment;
  switch (opcode) {
    case DW_CFA_advance_loc:
      return (byte & 0x3f) * unit;
    case DW_CFA_advance_loc1:
      return in_.Byte() * unit;
    case DW_CFA_advance_loc2:
      return in_.Fixed<uint16_t>() * unit;
    case DW_CFA_advance_loc4:
      return in_.Fixed<uint32_t>() * unit;
    case DW_CFA_set_loc:
      return in_.Pointer(fde_.pointer_encoding) - code_.start;
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state:  // Every return address is stripped.
      break;
    case DW_CFA_GNU_args_size:
      in_.Unsigned();
      break;
    case DW_CFA_remember_state:
      if (remembered_count_ == kMaxRemembered) in_.Fail();
      if (in_.ok()) remembered_[remembered_count_++] = row_;
      break;
    case DW_CFA_restore_state:
      if (remembered_count_ == 0) in_.Fail();
      if (in_.ok()) row_ = remembered_[--remembered_count_];
      break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
      RunCfaInstruction(opcode);
      break;
    case DW_CFA_offset:
    case DW_CFA_restore:
      RunRegisterInstruction(opcode, byte & 0x3f);
      break;
    default:
      RunRegisterInstruction(opcode, in_.Unsigned());
  }
  return 0;
}

void CfiRows::RunCfaInstruction(uint8_t opcode) {
  if (opcode == DW_CFA_def_cfa_expression) {
    row_.cfa_register = CfiRow::kCfaIsExpression;
    row_.cfa_value = static_cast<int32_t>(SkipExpression());
    return;
  }
  if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf) {
    row_.cfa_register = static_cast<int32_t>(
        std::min<uint64_t>(in_.Unsigned(), kRegisterCount));
  }
  if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset) {
    row_.cfa_value = static_cast<int32_t>(in_.Unsigned());
  } else if (opcode != DW_CFA_def_cfa_register) {
    const auto factored = static_cast<uint64_t>(in_.Signed());
    row_.cfa_value = static_cast<int32_t>(factored * fde_.data_alignment);
  }
}

void CfiRows::RunRegisterInstruction(uint8_t opcode, uint64_t number) {
  const auto set = [&](SavedRegister::How how, uint64_t value) {
    // Vector registers play no part in finding the caller.
    if (number >= kRegisterCount) return;
    row_.registers[number].how = how;
    row_.registers[number].value = static_cast<int32_t>(value);
  };
  // Unsigned, so that damaged numbers wrap.
  const auto unit = static_cast<uint64_t>(fde_.data_alignment);
  switch (opcode) {
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
      return set(SavedRegister::kAtCfaOffset, in_.Unsigned() * unit);
    case DW_CFA_offset_extended_sf:
      return set(SavedRegister::kAtCfaOffset, in_.Signed() * unit);
    case DW_CFA_GNU_negative_offset_extended:
      return set(SavedRegister::kAtCfaOffset, -in_.Unsigned() * unit);
    case DW_CFA_val_offset:
      return set(SavedRegister::kIsCfaOffset, in_.Unsigned() * unit);
    case DW_CFA_val_offset_sf:
      return set(SavedRegister::kIsCfaOffset, in_.Signed() * unit);
    case DW_CFA_undefined:
      return set(SavedRegister::kUndefined, 0);
    case DW_CFA_same_value:
      return set(SavedRegister::kUnchanged, 0);
    case DW_CFA_register:
      return set(SavedRegister::kInRegister, in_.Unsigned());
    case DW_CFA_expression:
      return set(SavedRegister::kAtExpression, SkipExpression());
    case DW_CFA_val_expression:
      return set(SavedRegister::kIsExpression, SkipExpression());
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
      if (number < kRegisterCount) {
        row_.registers[number] = initial_.registers[number];
      }
      return;
    default:
      in_.Fail();
  }
}

uint64_t CfiRows::SkipExpression() {
  const uintptr_t start = in_.position();
  in_.Skip(in_.Unsigned());
  return start - fde_.instructions.start;
}

ByteCursor CfiRows::Expression(int32_t value) const {
  ByteCursor in(source_,
                {fde_.instructions.start + value, fde_.instructions.end});
  const uint64_t size = in.Unsigned();
  return ByteCursor(source_, {in.position(), in.position() + size});
}

Rule CfiRows::rule() const {
  if (fde_.is_signal_frame) return Rule(Rule::kSignalFrame);
  const SavedRegister ra = row_.registers[fde_.return_register];
  if (ra.how == SavedRegister::kUndefined) return Rule(Rule::kRoot);

  const SavedRegister fp = row_.registers[kFpRegister];
  const auto is_simple = [](SavedRegister saved) {
    return saved.how == SavedRegister::kUnchanged ||
           (saved.how == SavedRegister::kAtCfaOffset && saved.value < 0 &&
            saved.value % 8 == 0);
  };
  const int return_slot = -ra.value / 8;
  const int fp_gap = fp.value == 0 ? 0 : -fp.value / 8 - return_slot;
  if ((row_.cfa_register != kSpRegister && row_.cfa_register != kFpRegister) ||
      row_.cfa_value % 8 != 0 || fde_.return_register != kReturnRegister ||
      row_.registers[kSpRegister].how != SavedRegister::kUnchanged ||
      !is_simple(ra) || !is_simple(fp) || (fp.value != 0 && fp_gap == 0)) {
    return Rule(Rule::kComplex);
  }
  return Rule::Plain(
      row_.cfa_register == kSpRegister ? Rule::kFromSp : Rule::kFromFp,
      row_.cfa_value / 8, return_slot, fp_gap);
}

}  // namespace tickwell::unwind
