/* Compiles a word that only calculates, with at most one loop at a time, and
 * inlines the words that it calls. rdi points to the top value, and rcx counts
 * the loop's turns. */

#include <string.h>

#include "runtime/example/vm.h"

#define POP_RAX "\x48\x8B\x07\x48\x83\xEF\x08"
#define GROW "\x48\x83\xC7\x08"
#define STORE_RAX "\x48\x89\x07"
#define TEMPLATE(bytes) \
  { bytes, sizeof(bytes) - 1 }

/* Those for push, times and its end are followed by a 32-bit operand. */
static const struct {
  const char* bytes;
  size_t size;
} kTemplates[kReturn + 1] = {
    [kPush] = TEMPLATE(GROW "\x48\xC7\x07"),
    [kAdd] = TEMPLATE(POP_RAX "\x48\x01\x07"),
    [kSubtract] = TEMPLATE(POP_RAX "\x48\x29\x07"),
    [kMultiply] = TEMPLATE(POP_RAX "\x48\x0F\xAF\x07" STORE_RAX),
    [kAnd] = TEMPLATE(POP_RAX "\x48\x21\x07"),
    [kDup] = TEMPLATE("\x48\x8B\x07" GROW STORE_RAX),
    [kDrop] = TEMPLATE(POP_RAX),
    [kSwap] =
        TEMPLATE("\x48\x8B\x07\x48\x8B\x57\xF8\x48\x89\x17\x48\x89\x47\xF8"),
    /* mov rcx, rax; test rcx, rcx; jle */
    [kTimes] = TEMPLATE(POP_RAX "\x48\x89\xC1\x48\x85\xC9\x0F\x8E"),
    /* dec rcx; jnz */
    [kEndTimes] = TEMPLATE("\x48\xFF\xC9\x0F\x85"),
    [kReturn] = TEMPLATE("\x48\x89\xF8\xC3"),
};

enum { kLongestTemplate = 32 };

#ifdef __x86_64__
enum { kHasJit = true };
#else
enum { kHasJit = false };
#endif

typedef struct Compiler {
  Vm* vm;
  Word* word;
  uint8_t* code;
  size_t size;
  CodeOrigins origins;
  int height;        /* Of the stack, from where it started. */
  size_t loop_start; /* Zero outside a loop. */
  int loop_height;
} Compiler;

static void SetOperand(Compiler* compiler, size_t end, int32_t operand) {
  memcpy(compiler->code + end - sizeof(operand), &operand, sizeof(operand));
}

static bool EmitOp(Compiler* compiler, Op op, uint32_t inlined) {
  CodeOrigins* origins = &compiler->origins;
  if (kTemplates[op.code].bytes == NULL ||
      (op.code == kTimes && compiler->loop_start != 0) ||
      origins->line_count == sizeof(origins->lines) / sizeof(tw_line) ||
      compiler->vm->code_used + compiler->size + kLongestTemplate >
          kCodeSpaceBytes) {
    return false;
  }
  origins->lines[origins->line_count++] =
      (tw_line){compiler->size, op.line, inlined};
  memcpy(compiler->code + compiler->size, kTemplates[op.code].bytes,
         kTemplates[op.code].size);
  compiler->size += kTemplates[op.code].size;

  Word* word = compiler->word;
  compiler->height -= Takes(op.code);
  if (-compiler->height > word->needs) word->needs = -compiler->height;
  compiler->height += Leaves(op.code);
  if (compiler->height > word->adds) word->adds = compiler->height;

  if (op.code != kPush && op.code != kTimes && op.code != kEndTimes)
    return true;
  compiler->size += sizeof(int32_t);
  if (op.code == kPush) {
    SetOperand(compiler, compiler->size, op.operand);
  } else if (op.code == kTimes) {
    compiler->loop_start = compiler->size;
    compiler->loop_height = compiler->height;
  } else {
    const int32_t length = compiler->size - compiler->loop_start;
    SetOperand(compiler, compiler->loop_start, length);
    SetOperand(compiler, compiler->size, -length);
    compiler->loop_start = 0;
    /* Otherwise the stack's height would not be known. */
    return compiler->height == compiler->loop_height;
  }
  return true;
}

/* Its depth is bounded by kMaxInlined. */
static bool EmitBody(Compiler* compiler, const Word* word, uint32_t inlined) {
  CodeOrigins* origins = &compiler->origins;
  for (const Op* op = word->ops; op->code != kReturn; ++op) {
    if (op->code != kCall) {
      if (!EmitOp(compiler, *op, inlined)) return false;
      continue;
    }
    if (origins->inlined_count == kMaxInlined) return false;
    const size_t call = origins->inlined_count++;
    origins->inlined[call].word = &compiler->vm->words[op->operand];
    origins->inlined[call].call_line = op->line;
    origins->inlined[call].caller = inlined;
    if (!EmitBody(compiler, origins->inlined[call].word, call + 1))
      return false;
  }
  return true;
}

void Compile(Vm* vm, void* target) {
  Word* word = target;
  Compiler compiler = {vm, word, vm->code_space + vm->code_used};
  if (!kHasJit || !EmitBody(&compiler, word, 0) ||
      !EmitOp(&compiler, word->ops[word->op_count - 1], 0)) {
    return;
  }
  word->code_offset = vm->code_used;
  word->code_bytes = compiler.size;
  vm->code_used += compiler.size;
  ReportCode(vm, word, &compiler.origins);
}
