/* All that this VM does for Tickwell. It shows its frames in each of the four
 * ways: a walker, a safepoint, a shadow stack and the code map. */

#include "runtime/example/vm.h"

/* A word's frame id is its address. Phases have small ids of their own. */
static uint64_t IdOfWord(const Word* word) { return (uintptr_t)word; }
static uint64_t IdOfPhase(Phase phase) { return phase + 1; }

/* With `object` set, a word's interpreted and compiled code are one node. */
static tw_function DescribeWord(const Vm* vm, const Word* word) {
  return (tw_function){.size = sizeof(tw_function),
                       .name = word->name,
                       .resource = vm->path,
                       .line = word->line,
                       .object = (uintptr_t)word};
}

void ReportWord(Vm* vm, const Word* word) {
  const tw_function function = DescribeWord(vm, word);
  tw_function_define(vm->profiler, IdOfWord(word), &function);
}

/* 1. The walker reads the interpreter's calls inside the signal handler. */

static tw_walk_result WalkCalls(void* user, void* context, tw_walk* walk) {
  (void)user;
  Vm* vm = context; /* Outlives the profiler's VM, so it needs no safe read. */
  if (vm->is_moving) {
    vm->wants_safepoint = 1;
    return TW_WALK_AT_SAFEPOINT;
  }
  for (int i = vm->call_count; i-- > 0;) {
    Call call;
    Op op;
    if (!tw_walk_read(walk, (uintptr_t)(vm->calls + i), &call, sizeof(call)) ||
        !tw_walk_read(walk, (uintptr_t)call.op, &op, sizeof(op))) {
      return TW_WALK_NOT_NOW;
    }
    if (!tw_walk_frame(walk, IdOfWord(call.word), op.line,
                       vm->interpreter_frame)) {
      break;
    }
  }
  return TW_WALK_DONE;
}

/* 2. While the collector moves the calls, the walk is put off to a safepoint.
 */

void PollSafepoint(Vm* vm) {
  if (!vm->wants_safepoint) return;
  vm->wants_safepoint = 0;
  tw_safepoint(vm->stack);
}

/* 3. Phases are pushed on the shadow stack, and set the VM state. */

void RunPhase(Vm* vm, Phase phase, void (*work)(Vm*, void*), void* argument) {
  tw_set_vm_state(vm->thread,
                  phase == kCollecting ? TW_STATE_GC : TW_STATE_COMPILER);
  tw_push(vm->stack, IdOfPhase(phase));
  work(vm, argument);
  tw_pop(vm->stack);
  tw_set_vm_state(vm->thread, TW_STATE_SCRIPT);
}

/* 4. Compiled code goes into the code map, with lines and inlined calls. */

void ReportCode(Vm* vm, const Word* word, const CodeOrigins* origins) {
  tw_function functions[kMaxInlined];
  tw_inlined inlined[kMaxInlined];
  for (size_t i = 0; i < origins->inlined_count; ++i) {
    functions[i] = DescribeWord(vm, origins->inlined[i].word);
    inlined[i] = (tw_inlined){&functions[i], origins->inlined[i].call_line,
                              origins->inlined[i].caller};
  }
  const tw_function function = DescribeWord(vm, word);
  const tw_code code = {
      .size = sizeof(code),
      .start = (uintptr_t)(vm->code_space + word->code_offset),
      .length = word->code_bytes,
      .function = &function,
      .tier = "template",
      .lines = origins->lines,
      .line_count = origins->line_count,
      .inlined = inlined,
      .inlined_count = origins->inlined_count,
      /* It pushes nothing, so its frame is just the return address. */
      .unwind = TW_UNWIND_FIXED_SIZE,
      .frame_size = sizeof(void*)};
  tw_code_add(vm->profiler, &code);
}

void ReportMovedCode(Vm* vm, const Word* word, const uint8_t* old_space) {
  tw_code_move(vm->profiler, (uintptr_t)(old_space + word->code_offset),
               (uintptr_t)(vm->code_space + word->code_offset),
               word->code_bytes);
}

bool AttachProfiler(Vm* vm) {
  const tw_vm_options options = {.size = sizeof(options), .walk = WalkCalls};
  const tw_stack_options stack = {
      .size = sizeof(stack), .context = vm, .shadow_capacity = 8};
  if (tw_vm_create(&options, &vm->profiler) != TW_OK ||
      tw_stack_create(vm->profiler, &stack, &vm->stack) != TW_OK ||
      tw_stack_enter(vm->stack) != TW_OK) {
    return false;
  }
  vm->thread = tw_thread_current();
  tw_thread_set_name("example VM");
  const char* const names[] = {"(parse)", "(compile)", "(collect)"};
  for (Phase phase = kParsing; phase <= kCollecting; ++phase) {
    const tw_function function = {
        .size = sizeof(function), .name = names[phase], .tag = TW_TAG_BUILTIN};
    tw_function_define(vm->profiler, IdOfPhase(phase), &function);
  }
  return true;
}

void DetachProfiler(Vm* vm) {
  tw_stack_destroy(vm->stack);
  tw_vm_destroy(vm->profiler);
}
