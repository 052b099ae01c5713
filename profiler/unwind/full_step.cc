#include "profiler/unwind/full_step.h"

#include "profiler/unwind/cfi_rows.h"
#include "profiler/unwind/dwarf_expression.h"

namespace tickwell::unwind {
namespace {

SIGNAL_SAFE std::optional<uintptr_t> CfaOf(const CfiRows& rows,
                                           const RegisterSet& registers,
                                           SafeReader& reader) {
  const CfiRow& row = rows.row();
  if (row.cfa_register == CfiRow::kCfaIsExpression) {
    return EvaluateExpression(rows.Expression(row.cfa_value), {}, registers,
                              reader);
  }
  auto cfa = registers.Get(row.cfa_register);
  if (cfa) *cfa += row.cfa_value;
  return cfa;
}

SIGNAL_SAFE std::optional<uintptr_t> CallersRegister(
    const CfiRows& rows, int number, uintptr_t cfa,
    const RegisterSet& registers, SafeReader& reader) {
  const SavedRegister saved = rows.row().registers[number];
  std::optional<uintptr_t> value;
  switch (saved.how) {
    case SavedRegister::kUnchanged:
      return number == kSpRegister ? cfa : registers.Get(number);
    case SavedRegister::kUndefined:
      return {};
    case SavedRegister::kInRegister:
      return registers.Get(saved.value);
    case SavedRegister::kAtCfaOffset:
    case SavedRegister::kIsCfaOffset:
      value = cfa + saved.value;
      break;
    case SavedRegister::kAtExpression:
    case SavedRegister::kIsExpression:
      value = EvaluateExpression(rows.Expression(saved.value), cfa, registers,
                                 reader);
      break;
  }
  // GCC leaves "saved at fp" in force after the epilogue of a realigned frame
  // has popped fp. It then points outside the frame.
  const AddressRange frame = {registers.Get(kSpRegister).value_or(0), cfa};
  if (number == kFpRegister && saved.how == SavedRegister::kAtExpression &&
      value && value == registers.Get(number) && !frame.Contains(*value)) {
    return value;
  }
  const bool is_address = saved.how == SavedRegister::kAtCfaOffset ||
                          saved.how == SavedRegister::kAtExpression;
  if (value && is_address && !reader.Read(*value, &*value)) return {};
  return value;
}

}  // namespace

std::optional<uintptr_t> FullStep(const LoadedModule& module, uintptr_t address,
                                  RegisterSet& registers, SafeReader& reader) {
  const ByteSource source = module.Bytes(reader);
  const auto fde = FdeIndex(source, module.eh_frame_header).Find(address);
  if (!fde) return {};
  CfiRows rows(source, *fde);
  if (!rows.AdvanceTo(address)) return {};

  // Without a link register, that column is the pc, which PLT stubs ask for.
  if (!kHasLinkRegister) registers.Set(kReturnRegister, address);
  const auto cfa = CfaOf(rows, registers, reader);
  if (!cfa) return {};
  RegisterSet caller;
  for (int number = 0; number < kRegisterCount; ++number) {
    caller.Set(number, CallersRegister(rows, number, *cfa, registers, reader));
  }
  const auto return_address = caller.Get(fde->return_register);
  if (!return_address || !caller.Get(kSpRegister)) return {};
  caller.Set(kReturnRegister, {});
  registers = caller;
  return return_address;
}

}  // namespace tickwell::unwind
