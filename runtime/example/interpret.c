#include <inttypes.h>
#include <stdio.h>

#include "runtime/example/vm.h"

enum { kCallsBeforeCompiling = 3 };

typedef int64_t* (*CompiledWord)(int64_t* top);

static bool CheckValues(Vm* vm, uint32_t line, int needs, int adds) {
  if (vm->value_count >= needs && vm->value_count + adds < kMaxValues)
    return true;
  Complain(vm, line, "too few or too many values on the stack", "");
  return false;
}

static void CallWord(Vm* vm, Word* word, uint32_t line) {
  if (word->calls < kCallsBeforeCompiling &&
      ++word->calls == kCallsBeforeCompiling) {
    RunPhase(vm, kCompiling, Compile, word);
  }
  if (word->code_bytes != 0) {
    if (!CheckValues(vm, line, word->needs, word->adds)) return;
    const CompiledWord code =
        (CompiledWord)(vm->code_space + word->code_offset);
    vm->value_count = code(&vm->values[vm->value_count]) - vm->values;
  } else if (vm->call_count == kMaxCalls) {
    Complain(vm, line, "too many calls", "");
  } else {
    vm->calls[vm->call_count] = (Call){word, word->ops};
    /* The walker must not see the call before it is whole. */
    __atomic_signal_fence(__ATOMIC_RELEASE);
    ++vm->call_count;
  }
}

/* Sums and products wrap around. */
static void Calculate(Op op, uint64_t* top) {
  switch (op.code) {
    case kPush:
      top[1] = op.operand;
      break;
    case kAdd:
      top[-1] += top[0];
      break;
    case kSubtract:
      top[-1] -= top[0];
      break;
    case kMultiply:
      top[-1] *= top[0];
      break;
    case kAnd:
      top[-1] &= top[0];
      break;
    case kLess:
      top[-1] = (int64_t)top[-1] < (int64_t)top[0];
      break;
    case kDup:
      top[1] = top[0];
      break;
    case kPrint:
      printf("%" PRId64 "\n", (int64_t)top[0]);
      break;
    case kSwap: {
      const uint64_t below = top[-1];
      top[-1] = top[0];
      top[0] = below;
      break;
    }
    default:
      break;
  }
}

static void Step(Vm* vm) {
  const int depth = vm->call_count;
  Call* call = &vm->calls[depth - 1];
  const Op op = *call->op;
  if (!CheckValues(vm, op.line, Takes(op.code), 1)) return;
  int64_t* top = &vm->values[vm->value_count]; /* values[0] is unused. */
  vm->value_count += Leaves(op.code) - Takes(op.code);
  bool jumps = false;
  switch (op.code) {
    case kIf:
      jumps = *top == 0;
      break;
    case kTimes:
      call->turns_left = *top;
      jumps = *top <= 0;
      break;
    case kEndTimes:
      jumps = --call->turns_left > 0;
      break;
    case kCollect:
      RunPhase(vm, kCollecting, Collect, NULL);
      PollSafepoint(vm);
      break;
    case kCall:
      CallWord(vm, &vm->words[op.operand], op.line);
      if (vm->call_count > depth) return; /* It stays on the call's line. */
      break;
    case kReturn:
      if (--vm->call_count == 0) return;
      break;
    default:
      Calculate(op, (uint64_t*)top);
  }
  call = &vm->calls[vm->call_count - 1];
  call->op = jumps ? &call->word->ops[op.operand] : call->op + 1;
}

void Interpret(Vm* vm, Word* entry) {
  vm->interpreter_frame = (uintptr_t)__builtin_frame_address(0);
  CallWord(vm, entry, entry->line);
  while (vm->call_count > 0 && !vm->has_failed) Step(vm);
  vm->call_count = 0;
}
