#include "profiler/record/os/call_on_stack.h"

#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .globl TickwellCallOnStack
  .hidden TickwellCallOnStack
  .type TickwellCallOnStack, @function
TickwellCallOnStack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size TickwellCallOnStack, . - TickwellCallOnStack
  .popsection
)");
#endif
