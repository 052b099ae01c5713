// See subjects.h.

  .text
  .globl kFramePointerCode, kFramePointerCodeEnd
  .globl kFixedFrameCode, kFixedFrameCodeEnd
  .globl CallOnStack
  .type CallOnStack, %function

#if defined(__x86_64__)

kFramePointerCode:
  push %rbp
  mov %rsp, %rbp
  sub $32, %rsp
  call *%rdi
  leave
  ret
kFramePointerCodeEnd:

kFixedFrameCode:
  sub $40, %rsp
  call *%rdi
  add $40, %rsp
  ret
kFixedFrameCodeEnd:

CallOnStack:
  push %rbx
  push %rbp
  mov %rsp, %rbx
  mov %rsi, %rsp
  xor %ebp, %ebp
  call *%rdi
  mov %rbx, %rsp
  pop %rbp
  pop %rbx
  ret

#else

kFramePointerCode:
  stp x29, x30, [sp, -16]!
  mov x29, sp
  sub sp, sp, 32
  blr x0
  mov sp, x29
  ldp x29, x30, [sp], 16
  ret
kFramePointerCodeEnd:

kFixedFrameCode:
  sub sp, sp, 48
  str x30, [sp, 40]
  blr x0
  ldr x30, [sp, 40]
  add sp, sp, 48
  ret
kFixedFrameCodeEnd:

CallOnStack:
  stp x29, x30, [sp, -32]!
  str x19, [sp, 16]
  mov x19, sp
  mov sp, x1
  mov x29, 0
  blr x0
  mov sp, x19
  ldr x19, [sp, 16]
  ldp x29, x30, [sp], 32
  ret

#endif

  // Keeps the last return address away from the next function's first byte.
  .zero 4
  .section .note.GNU-stack, "", %progbits
