// x86-64's registers and system calls. Include registers.h instead.

#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "profiler/base/signal_safe.h"

namespace tickwell::unwind {

inline constexpr int kRegisterCount = 17;
inline constexpr int kFpRegister = 6;
inline constexpr int kSpRegister = 7;
inline constexpr int kReturnRegister = 16;
inline constexpr bool kHasLinkRegister = false;
inline constexpr const char* kRegisterNames[kRegisterCount] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip"};

// Where ucontext_t keeps a register, in bytes.
SIGNAL_SAFE inline size_t ContextOffset(int number) {
  static constexpr uint8_t kSlots[kRegisterCount] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  return offsetof(ucontext_t, uc_mcontext.gregs) + 8 * kSlots[number];
}
inline constexpr size_t kContextPcOffset =
    offsetof(ucontext_t, uc_mcontext.gregs) + 8 * REG_RIP;
// From the stack pointer in the signal-return trampoline to the ucontext_t.
inline constexpr size_t kSignalContextOffset = 0;

SIGNAL_SAFE inline uintptr_t RegisterOf(const ucontext_t& context, int number) {
  return *reinterpret_cast<const greg_t*>(
      reinterpret_cast<const char*>(&context) + ContextOffset(number));
}

SIGNAL_SAFE inline uintptr_t ProgramCounterOf(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RIP];
}

SIGNAL_SAFE inline uintptr_t StripReturnAddress(uintptr_t address) {
  return address;
}

// Returns -errno on failure. Neither errno nor an interposed libc is involved.
SIGNAL_SAFE inline long RawSyscall(long number, uintptr_t a = 0,
                                   uintptr_t b = 0, uintptr_t c = 0,
                                   uintptr_t d = 0, uintptr_t e = 0,
                                   uintptr_t f = 0) {
  register uintptr_t r10 asm("r10") = d;
  register uintptr_t r8 asm("r8") = e;
  register uintptr_t r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace tickwell::unwind
