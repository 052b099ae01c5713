// The registers of an interrupted thread, the same on every processor.

#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>

#include "profiler/base/signal_safe.h"

#if defined(__x86_64__)
#include "profiler/unwind/processor_x86_64.h"
#elif defined(__aarch64__)
#include "profiler/unwind/processor_aarch64.h"
#else
#error "Tickwell runs on x86-64 and AArch64"
#endif

namespace tickwell::unwind {

struct Registers {
  uintptr_t pc = 0;
  uintptr_t sp = 0;
  uintptr_t fp = 0;
  uintptr_t lr = 0;  // Zero where the processor has no link register.
};

// Indexed by DWARF register number; kRegisterNames has their names.
using GeneralRegisters = std::array<uintptr_t, kRegisterCount>;

SIGNAL_SAFE inline Registers RegistersOf(const ucontext_t& context) {
  return {.pc = ProgramCounterOf(context),
          .sp = RegisterOf(context, kSpRegister),
          .fp = RegisterOf(context, kFpRegister),
          .lr = kHasLinkRegister ? RegisterOf(context, kReturnRegister) : 0};
}

}  // namespace tickwell::unwind
