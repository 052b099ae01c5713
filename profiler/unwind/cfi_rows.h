// Runs an FDE's instructions, which describe a table: for each stretch of the
// function, where the caller's registers are.

#pragma once

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/eh_frame.h"
#include "profiler/unwind/registers.h"
#include "profiler/unwind/rule.h"

namespace tickwell::unwind {

struct SavedRegister {
  enum How : uint8_t {
    kUnchanged,
    kUndefined,
    kAtCfaOffset,
    kIsCfaOffset,
    kInRegister,
    kAtExpression,
    kIsExpression,
  };
  // Packed, because four rows stand on a handler's stack.
  How how : 4 = kUnchanged;
  // An offset, a register, or what CfiRows::Expression takes.
  int32_t value : 28 = 0;
};

struct CfiRow {
  static constexpr int32_t kCfaIsExpression = -1;
  int32_t cfa_register = kRegisterCount;
  int32_t cfa_value = 0;  // An offset, or what CfiRows::Expression takes.
  SavedRegister registers[kRegisterCount];
};

class CfiRows {
 public:
  // Both arguments must outlive this. Stands before the first row.
  SIGNAL_SAFE CfiRows(const ByteSource& source, const Fde& fde);

  // Both return false at the end of the function or at damage.
  SIGNAL_SAFE bool Next();
  SIGNAL_SAFE bool AdvanceTo(uintptr_t address);

  bool ok() const { return in_.ok(); }
  AddressRange code() const { return code_; }
  const CfiRow& row() const { return row_; }
  // The row, as far as a Rule can say it.
  SIGNAL_SAFE Rule rule() const;
  SIGNAL_SAFE ByteCursor Expression(int32_t value) const;

 private:
  static constexpr int kMaxRemembered = 3;  // Compilers use one.

  // Returns the number of bytes of code that the instruction moves on by.
  SIGNAL_SAFE uint64_t RunInstruction();
  SIGNAL_SAFE void RunCfaInstruction(uint8_t opcode);
  SIGNAL_SAFE void RunRegisterInstruction(uint8_t opcode, uint64_t number);
  SIGNAL_SAFE uint64_t SkipExpression();

  const ByteSource& source_;
  const Fde& fde_;
  ByteCursor in_;
  AddressRange code_;
  CfiRow row_;
  CfiRow initial_;
  CfiRow remembered_[kMaxRemembered];
  int remembered_count_ = 0;
};

}  // namespace tickwell::unwind
