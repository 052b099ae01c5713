/* All that Duktape does for Tickwell. A function's frame id is the address of
 * its bytecode's buffer, which its closures share. */
#define DUK_COMPILING_DUKTAPE
#include "runtime/example/duktape/profiling.h"

#include "tickwell/tickwell.h"

static tw_vm* vm;
static tw_profile* profile;
static void Define(void* heap, void* function);
#define DEFINE_TOP(thread) \
  if (tw_is_recording(vm)) Define((thread)->heap, duk_known_hobject(thread, -1))
#include <hooked_duktape.inc>

static void* Property(void* heap, void* object, int key, unsigned tag) {
  duk_tval* value = duk_hobject_find_entry_tval_ptr_stridx(heap, object, key);
  return value && DUK_TVAL_GET_TAG(value) == tag ? value->v.heaphdr : NULL;
}

static void Define(void* heap, void* function) {
  void* name = Property(heap, function, DUK_STRIDX_NAME, DUK_TAG_STRING);
  void* file = Property(heap, function, DUK_STRIDX_FILE_NAME, DUK_TAG_STRING);
  void* map = Property(heap, function, DUK_STRIDX_INT_PC2LINE, DUK_TAG_BUFFER);
  const duk_hcompfunc* code = function;
  const size_t count = DUK_HCOMPFUNC_GET_CODE_COUNT(heap, code);
  tw_position* rows = map && count ? calloc(count, sizeof(*rows)) : NULL;
  if (!rows) return;
  for (uint32_t pc = 0; pc < count; ++pc) {
    rows[pc].offset = pc;
    rows[pc].line = duk__hobject_pc2line_query_raw(NULL, map, pc);
  }
  tw_function info = {sizeof(info), "(anonymous)", .line = rows[0].line};
  if (name) info.name = (char*)DUK_HSTRING_GET_DATA((duk_hstring*)name);
  if (file) info.resource = (char*)DUK_HSTRING_GET_DATA((duk_hstring*)file);
  info.positions = rows;
  info.position_count = count;
  tw_function_define(vm, (uintptr_t)code->data, &info);
  free(rows);
}

static void List(void* heap, tw_vm* listed) {
  vm = listed;
  duk_heaphdr* at = ((duk_heap*)heap)->heap_allocated;
  for (; at; at = at->h_next) {
    if (DUK_HEAPHDR_IS_OBJECT(at) && DUK_HOBJECT_IS_COMPFUNC((duk_hobject*)at))
      Define(heap, at);
  }
}

#define READ(from, to) tw_walk_read(walk, (uintptr_t)(from), &(to), sizeof(to))

/* Steps to the caller, which for a coroutine's first function is the one that
 * resumed it. Duktape.Thread.resume itself has left the native stack. */
static int ToCaller(tw_walk* walk, duk_activation* call, duk_hthread* thread) {
  if (call->parent) return READ(call->parent, *call);
  return thread->resumer && READ(thread->resumer, *thread) &&
         READ(thread->callstack_curr, *call) && READ(call->parent, *call);
}

/* Only a call from C knows its native frame. The calls inside it share that. */
static uintptr_t PlaceOf(tw_walk* walk, duk_activation call, duk_hthread in) {
  for (int left = DUK_USE_CALLSTACK_LIMIT; left > 0; --left) {
    if (call.flags & DUK_ACT_FLAG_PREVENT_YIELD) return call.native_frame;
    if (!ToCaller(walk, &call, &in)) break;
  }
  return 0;
}

static tw_walk_result Walk(void* user, void* context, tw_walk* walk) {
  (void)user;
  const duk_heap* heap = context; /* Outlives the stack. */
  duk_hthread thread;
  if (!heap->curr_thread) return TW_WALK_DONE;
  if (!READ(heap->curr_thread, thread)) return TW_WALK_NOT_NOW;
  walk->vm_state = thread.compile_ctx ? TW_STATE_COMPILER : TW_STATE_SCRIPT;
  if (heap->ms_running) walk->vm_state = TW_STATE_GC;
  duk_activation call = {.parent = thread.callstack_curr};
  uintptr_t place = 0;
  for (size_t depth = 0, native = 0; ToCaller(walk, &call, &thread); ++depth) {
    if (!place) place = PlaceOf(walk, call, thread);
    if (!place || depth > DUK_USE_CALLSTACK_LIMIT) return TW_WALK_NOT_NOW;
    duk_hcompfunc code;
    int is_script = READ(call.func, code) && DUK_HOBJECT_IS_COMPFUNC(&code.obj);
    if (is_script) {
      if (depth == 0) READ(thread.ptr_curr_pc, call.curr_pc);
      const ptrdiff_t pc = call.curr_pc - code.bytecode - 1;
      if (!tw_walk_frame(walk, (uintptr_t)code.data, pc < 0 ? 0 : pc, place))
        break;
    }
    /* The C code that a script runs on is folded, and a built-in's is kept. */
    const size_t first = native;
    while (native < walk->native_count &&
           walk->native[native].stack_address <= place)
      ++native;
    const size_t kept = is_script || native == first ? first : native - 1;
    tw_walk_fold_native(walk, kept, native - kept);
    if (call.flags & DUK_ACT_FLAG_PREVENT_YIELD) place = 0;
  }
  return TW_WALK_DONE;
}

int AttachProfiler(duk_context* context) {
  const tw_vm_options options = {sizeof(options), context->heap, Walk,
                                 .flags = TW_VM_PRIVATE_MEMORY, .list = List};
  const tw_stack_options of_stack = {sizeof(of_stack), context->heap};
  static tw_stack* stack;
  return tw_vm_create(&options, &vm) ||
         tw_stack_create(vm, &of_stack, &stack) || tw_stack_enter(stack);
}

int StartProfile(void) { return !profile && tw_profile_start(NULL, &profile); }

int FinishProfile(void) {
  if (!profile) return 0;
  return tw_profile_stop(profile) ||
         tw_profile_save_as(profile, tw_format_tw(), "profile.tw") ||
         tw_profile_save_as(profile, tw_format_text(), "-") ||
         tw_profile_save_as(profile, tw_format_html(), "profile.html");
}
