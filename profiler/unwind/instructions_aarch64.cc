#if defined(__aarch64__)

#include "profiler/unwind/instructions.h"

namespace tickwell::unwind {
namespace {

// Zero, which is no instruction, if unreadable.
SIGNAL_SAFE uint32_t InstructionAt(uintptr_t address, SafeReader& reader) {
  uint32_t instruction;
  return reader.Read(address, &instruction) ? instruction : 0;
}

SIGNAL_SAFE bool IsInPltStub(uintptr_t pc, SafeReader& reader) {
  constexpr uint32_t kBranchToX17 = 0xd61f0220;
  for (uintptr_t start = pc - 12; start <= pc; start += 4) {
    // adrp x16, ...; ldr x17, ...; add x16, ...; br x17
    if ((InstructionAt(start, reader) & 0x9f00001f) == 0x90000010 &&
        InstructionAt(start + 12, reader) == kBranchToX17) {
      return true;
    }
  }
  return false;
}

}  // namespace

Rule GuessRuleAt(uintptr_t pc, SafeReader& reader) {
  const auto is_push = [](uint32_t instruction) {
    return (instruction & 0xffe07fff) == 0xa9a07bfd;  // stp fp, lr, [sp, -N]!
  };
  const uint32_t instruction = InstructionAt(pc, reader);
  const bool is_return = instruction == 0xd65f03c0;
  const bool is_pac_or_bti = (instruction & 0xffffff1f) == 0xd503231f ||
                             (instruction & 0xffffff3f) == 0xd503241f;
  if (instruction == 0 || is_push(instruction) || is_return || is_pac_or_bti ||
      IsInPltStub(pc, reader)) {
    return kEntryRule;
  }
  if (instruction == 0x910003fd) {  // mov fp, sp
    const uint32_t push = InstructionAt(pc - 4, reader);
    const int words =
        is_push(push) ? 128 - static_cast<int>(push >> 15 & 127) : 2;
    return Rule::Plain(Rule::kFromSp, words, words - 1, 1);
  }
  return kFramePointerRule;
}

// Its return address is in a register.
bool IsInFramelessLeaf(uintptr_t, uintptr_t, SafeReader&) { return false; }

bool IsPadding(AddressRange code, SafeReader& reader) {
  for (uintptr_t at = code.start; at < code.end; at += 4) {
    if (InstructionAt(at, reader) != 0xd503201f) return false;
  }
  return true;
}

bool IsSignalTrampoline(uintptr_t pc, SafeReader& reader) {
  // mov x8, SYS_rt_sigreturn; svc 0
  return InstructionAt(pc, reader) == 0xd2801168 &&
         InstructionAt(pc + 4, reader) == 0xd4000001;
}

CallSite CallBefore(uintptr_t return_address, SafeReader& reader) {
  const uint32_t instruction = InstructionAt(return_address - 4, reader);
  if ((instruction & 0xfc000000) == 0x94000000) {  // bl
    return {true,
            return_address - 4 + (static_cast<int32_t>(instruction << 6) >> 4)};
  }
  return {.is_call = (instruction & 0xfefff000) == 0xd63f0000};  // blr
}

uintptr_t LocalsSize(uintptr_t function, SafeReader& reader) {
  constexpr uintptr_t kPrologueBytes = 64;
  uintptr_t size = 0;
  bool has_record = false;
  for (uintptr_t at = function; at < function + kPrologueBytes; at += 4) {
    const uint32_t instruction = InstructionAt(at, reader);
    if ((instruction & 0xffc003ff) != 0x910003fd) {
      // sub sp, sp, N, perhaps shifted by 12
      if (has_record && (instruction & 0xff8003ff) == 0xd10003ff) {
        size += (instruction >> 10 & 0xfff) << (instruction >> 22 & 1) * 12;
      }
    } else if (!has_record) {  // add fp, sp, N
      has_record = true;
      size = instruction >> 10 & 0xfff;
    }
  }
  return size;
}

}  // namespace tickwell::unwind

#endif
