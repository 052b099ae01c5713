#include "profiler/record/os/call_on_stack.h"

#ifdef __aarch64__
asm(R"(
  .pushsection .text
  .balign 4
  .globl TickwellCallOnStack
  .hidden TickwellCallOnStack
  .type TickwellCallOnStack, %function
TickwellCallOnStack:
  .cfi_startproc
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size TickwellCallOnStack, . - TickwellCallOnStack
  .popsection
)");
#endif
