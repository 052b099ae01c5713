/* A small stack language, to show how a runtime embeds Tickwell. It has a
 * bytecode interpreter, a JIT for x86-64, and a collector that moves code.
 * profiling.c tells Tickwell about all three, and main.c starts a profile.
 *
 *   : square  dup * ;            \ defines a word
 *   : main  3 2 times square end print ;
 *
 * Built in: numbers, + - * and < dup drop swap print collect, `if ... end` and
 * `times ... end`. The program starts at `main`. */

#ifndef RUNTIME_EXAMPLE_VM_H_
#define RUNTIME_EXAMPLE_VM_H_

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tickwell/tickwell.h"

enum {
  kMaxWords = 256,
  kMaxOps = 256,
  kMaxValues = 4096,
  kMaxCalls = 1 << 16,
  kMaxInlined = 32,
  kCodeSpaceBytes = 1 << 20,
};

typedef enum Opcode {
  kPush,
  kAdd,
  kSubtract,
  kMultiply,
  kAnd,
  kDup,
  kDrop,
  kSwap,
  kLess,
  kPrint,
  kCollect,
  kIf,
  kTimes,
  kEndTimes,
  kCall,
  kReturn,
} Opcode;

typedef struct Op {
  Opcode code;
  int32_t operand; /* A number, a word, or where to jump. */
  uint32_t line;
} Op;

typedef struct Word {
  char name[32];
  uint32_t line;
  Op ops[kMaxOps];
  int op_count;
  int calls;
  /* Once compiled: its place in the code space, and the values that it needs
   * on the stack and may add. */
  size_t code_offset;
  size_t code_bytes;
  int needs;
  int adds;
} Word;

typedef struct Call {
  const Word* word;
  const Op* op;
  int64_t turns_left; /* Of its `times` loop. */
} Call;

typedef enum Phase { kParsing, kCompiling, kCollecting } Phase;

typedef struct Vm {
  const char* path;
  Word words[kMaxWords];
  int word_count;
  int64_t values[kMaxValues];
  int value_count;
  Call* volatile calls;
  volatile int call_count;
  uint8_t* code_space;
  size_t code_used;
  /* While it is set, `calls` may point to freed memory. */
  volatile sig_atomic_t is_moving;

  /* An address in the native frame that runs the calls. */
  uintptr_t interpreter_frame;
  bool has_failed;

  tw_vm* profiler;
  tw_stack* stack;
  tw_thread* thread;
  volatile sig_atomic_t wants_safepoint;
} Vm;

/* Where each part of a compiled word came from. */
typedef struct CodeOrigins {
  tw_line lines[kMaxOps * 4];
  size_t line_count;
  struct {
    const Word* word;
    uint32_t call_line;
    uint32_t caller;
  } inlined[kMaxInlined];
  size_t inlined_count;
} CodeOrigins;

/* Prints "path:line: message", and stops the VM. */
void Complain(Vm* vm, uint32_t line, const char* message, const char* detail);

void Parse(Vm* vm, void* text);
void Interpret(Vm* vm, Word* entry);
Word* FindWord(Vm* vm, const char* name);
/* How many values an operation takes from the stack, and leaves. */
int Takes(Opcode code);
int Leaves(Opcode code);

/* Leaves the target, a Word, to the interpreter if it cannot be compiled. */
void Compile(Vm* vm, void* target);
/* Moves the compiled code and the call stack to new memory. */
void Collect(Vm* vm, void* unused);

bool AttachProfiler(Vm* vm);
void DetachProfiler(Vm* vm);
void RunPhase(Vm* vm, Phase phase, void (*work)(Vm*, void*), void* argument);
void ReportWord(Vm* vm, const Word* word);
void ReportCode(Vm* vm, const Word* word, const CodeOrigins* origins);
void ReportMovedCode(Vm* vm, const Word* word, const uint8_t* old_space);
void PollSafepoint(Vm* vm);

#endif /* RUNTIME_EXAMPLE_VM_H_ */
