// AArch64's registers and system calls. Include registers.h instead.

#pragma once

#include <signal.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "profiler/base/signal_safe.h"

namespace tickwell::unwind {

inline constexpr int kRegisterCount = 32;
inline constexpr int kFpRegister = 29;
inline constexpr int kReturnRegister = 30;
inline constexpr int kSpRegister = 31;
inline constexpr bool kHasLinkRegister = true;
inline constexpr const char* kRegisterNames[kRegisterCount] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp"};

// Where ucontext_t keeps a register, in bytes. sp follows x30.
SIGNAL_SAFE inline size_t ContextOffset(int number) {
  return offsetof(ucontext_t, uc_mcontext.regs) + 8 * number;
}
inline constexpr size_t kContextPcOffset = offsetof(ucontext_t, uc_mcontext.pc);
// From the stack pointer in the signal-return trampoline to the ucontext_t.
inline constexpr size_t kSignalContextOffset = sizeof(siginfo_t);

SIGNAL_SAFE inline uintptr_t RegisterOf(const ucontext_t& context, int number) {
  return number == kSpRegister ? context.uc_mcontext.sp
                               : context.uc_mcontext.regs[number];
}

SIGNAL_SAFE inline uintptr_t ProgramCounterOf(const ucontext_t& context) {
  return context.uc_mcontext.pc;
}

// Removes a pointer-authentication code. Older processors skip the hint.
SIGNAL_SAFE inline uintptr_t StripReturnAddress(uintptr_t address) {
  register uintptr_t x30 asm("x30") = address;
  asm("hint 7" : "+r"(x30));  // xpaclri
  return x30;
}

// Returns -errno on failure. Neither errno nor an interposed libc is involved.
SIGNAL_SAFE inline long RawSyscall(long number, uintptr_t a = 0,
                                   uintptr_t b = 0, uintptr_t c = 0,
                                   uintptr_t d = 0, uintptr_t e = 0,
                                   uintptr_t f = 0) {
  register long x8 asm("x8") = number;
  register uintptr_t x0 asm("x0") = a;
  register uintptr_t x1 asm("x1") = b;
  register uintptr_t x2 asm("x2") = c;
  register uintptr_t x3 asm("x3") = d;
  register uintptr_t x4 asm("x4") = e;
  register uintptr_t x5 asm("x5") = f;
  asm volatile("svc 0"
               : "+r"(x0)
               : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
               : "memory");
  return static_cast<long>(x0);
}

}  // namespace tickwell::unwind
