/* Tickwell: a sampling profiler that a language runtime links in.
 *
 * Every function may be called from any thread, and none is signal-safe, unless
 * it says otherwise. None prints, aborts, throws or changes errno. One that
 * fails changes nothing, and tw_last_error() gives the cause. Strings are UTF-8
 * and are copied.
 *
 * A struct that starts with its own size may gain fields in later releases.
 * Zero it, set `size` to its sizeof, and then set the fields that you need:
 * zero is always the default. */

#ifndef TICKWELL_TICKWELL_H_
#define TICKWELL_TICKWELL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_VERSION "0.1.0"

/* The TW_VERSION that the library was built with. */
const char* tw_version(void);

typedef enum tw_status {
  TW_OK = 0,
  TW_INVALID_ARGUMENT = 1,
  TW_OUT_OF_MEMORY = 2,
  TW_UNAVAILABLE = 3, /* The system refuses, or the runtime is unknown. */
  TW_CONFLICT = 4,    /* Not possible beside what is running now. */
  TW_IO_ERROR = 5
} tw_status;

/* Why this thread's latest failed call failed. Valid until its next one. */
const char* tw_last_error(void);

/* Has `handler` told of mistakes that no status can report, such as a pop of an
 * empty stack or a move of unknown code. It may run on the collector's thread,
 * and must not call Tickwell. Running profiles count mistakes in any case. */
void tw_on_mistake(void (*handler)(void* user, const char* message),
                   void* user);

/* ---- Profiles ---------------------------------------------------------- */

typedef struct tw_profile tw_profile;

enum {
  TW_MODE_CPU = 0,
  TW_MODE_WALL = 1, /* Adds the time that threads spend blocked. */
  TW_MODE_ALLOC = 2 /* Bytes instead of time: see tw_allocated. */
};

enum {
  TW_ENGINE_AUTO = 0,  /* perf where the system allows it, else timer. */
  TW_ENGINE_PERF = 1,  /* Any rate up to 10,000 Hz. */
  TW_ENGINE_TIMER = 2, /* At most the kernel's tick rate. */
  TW_ENGINE_MANUAL = 3 /* No clock: only tw_sample and tw_tick_add. */
};

enum {
  /* Keeps weights but not when each sample was taken, so that memory grows
   * with the number of distinct stacks only. */
  TW_PROFILE_NO_TIMELINE = 1,
  /* Starts no collector thread; call tw_drain several times a second. Rules out
   * the perf engine and wall mode. */
  TW_PROFILE_NO_THREAD = 2,
  /* Forgets samples once they are in the file at `path`. */
  TW_PROFILE_FILE_ONLY = 4,
  /* Adds to what is at `path` instead of replacing it. */
  TW_PROFILE_APPEND = 8
};

typedef struct tw_profile_options {
  size_t size;
  const char* name; /* If not empty, unique among running profiles. */
  /* A .tw file to write while recording. It stays less than a second behind,
   * and is completed by tw_profile_stop or at exit. */
  const char* path;
  uint32_t mode;         /* TW_MODE_* */
  uint32_t flags;        /* TW_PROFILE_* */
  uint32_t frequency_hz; /* Default 1,000. */
  uint32_t duration_ms;  /* Stops by itself after this long. Default: never. */

  /* With either of these the profile is a series of windows. Each goes to a
   * file of its own, named by putting its start in `path`: app.tw gives
   * app.20240131T120000.000Z.tw. The extension chooses the format, as for
   * tw_profile_save. The profile itself holds the latest window at most.
   *
   * Windows end at multiples of `rotate_ms` on the wall clock, with no gap.
   * With `toggle_signal` nothing is recorded until the process gets that
   * signal, and each one after that stops or starts a window. The host must
   * have no handler for it, and from then on it never ends the process. */
  uint32_t rotate_ms; /* 100 at least. */
  int32_t toggle_signal;
  uint32_t keep; /* Removes this profile's older windows. Default: none. */

  /* Profiles that run at once share these, and TW_PROFILE_NO_THREAD. The first
   * one sets them; a later one that asks for others gets TW_CONFLICT. */
  uint32_t engine; /* TW_ENGINE_*; MANUAL goes with any other. */
  int32_t signal;  /* Default SIGURG. Other senders' signals are passed on. */
  uint32_t max_depth; /* Frames kept, from the leaf. Default 1,024. */
  /* The share of a thread's time that sampling it may take; past that its rate
   * is lowered. Default 10. */
  uint32_t overhead_percent;
  /* For all running profiles together. At the limit they give up the timeline,
   * and then put new stacks under [over limit]. Default 256. */
  uint32_t memory_limit_mb;
  /* Mean bytes between samples of allocations. Default 524,288. */
  uint32_t allocation_interval;
} tw_profile_options;

/* Starts sampling every thread of the process. `options` may be null. In a
 * forked child, the parent's profiles are stopped and leave its files alone. */
tw_status tw_profile_start(const tw_profile_options* options,
                           tw_profile** profile);

/* Stopping a stopped profile does nothing. Returns TW_IO_ERROR if the file at
 * `path` is incomplete; the profile is stopped all the same. */
tw_status tw_profile_stop(tw_profile* profile);

/* Makes a stopped copy of all that `profile` has recorded so far. */
tw_status tw_profile_snapshot(tw_profile* profile, tw_profile** snapshot);

/* Writes all that has been recorded so far, atomically. `format` is "tw",
 * "folded", "pprof" or "firefox"; null chooses by the extension of `path`
 * (.folded, .pb.gz or .pprof, .json), and "tw" for any other. */
tw_status tw_profile_save(tw_profile* profile, const char* path,
                          const char* format);

/* Stops the profile if it is running, and frees it. Accepts null. */
void tw_profile_free(tw_profile* profile);

/* Moves the ticks taken so far into the running profiles. */
tw_status tw_drain(void);

/* Has the collector complete every running profile's file, for a process that
 * is about to exec or die. Recording goes on. Signal-safe. Returns
 * TW_UNAVAILABLE if that has not happened within `timeout_ms`. */
tw_status tw_flush(uint32_t timeout_ms);

/* ---- Call trees: owned by the profile, and valid until it is freed ------ */

typedef struct tw_line_ticks {
  uint32_t line;
  uint64_t ticks;
  uint64_t self_ns;
} tw_line_ticks;

/* One function, reached by one path. Children are heaviest first. With
 * TW_MODE_ALLOC, what is called `_ns` is bytes allocated. */
typedef struct tw_node {
  size_t size;
  const char* name;
  const char* resource; /* Its script or library, or "". */
  uint32_t line;        /* Where it is defined, or 0. */
  uint32_t is_native;
  uint64_t self_ticks;
  uint64_t self_ns;
  uint64_t total_ns;
  const struct tw_node* parent;
  const struct tw_node* first_child;
  const struct tw_node* next_sibling;
  const tw_line_ticks* lines; /* Self time by line, ascending. */
  size_t line_count;
} tw_node;

typedef struct tw_thread_tree {
  size_t size;
  const char* name;
  uint64_t thread_id;
  const tw_node* root; /* Called "(root)"; its children are outermost frames. */
  const struct tw_thread_tree* next;
} tw_thread_tree;

typedef struct tw_counter {
  size_t size;
  const char* name;
  const char* description;
  uint64_t value;
  const struct tw_counter* next;
} tw_counter;

/* Both need a stopped profile or a snapshot. `*first` is null if the list is
 * empty. Counters say what was lost or cut. */
tw_status tw_profile_trees(tw_profile* profile, const tw_thread_tree** first);
tw_status tw_profile_counters(tw_profile* profile, const tw_counter** first);

/* ---- Threads ------------------------------------------------------------ */

enum {
  TW_STATE_OTHER = 0,
  TW_STATE_SCRIPT = 1,
  TW_STATE_GC = 2,
  TW_STATE_COMPILER = 3,
  TW_STATE_IDLE = 4
};

typedef struct tw_thread {
  size_t size;
  volatile uint32_t vm_state;
} tw_thread;

/* The calling thread, valid until it exits; null if memory is short. Threads
 * are found without this, but up to 100 ms after they start. */
tw_thread* tw_thread_current(void);

/* Names the calling thread in profiles. The default is the system's name. */
tw_status tw_thread_set_name(const char* name);

/* Gives a state of the runtime's own a number. There may be 250 of them. */
tw_status tw_vm_state_define(const char* name, uint32_t* state);

/* Samples keep the state that their thread was in. Signal-safe. */
static inline void tw_set_vm_state(tw_thread* thread, uint32_t state) {
  if (thread) thread->vm_state = state;
}

/* ---- VMs and their functions -------------------------------------------- */

typedef struct tw_vm tw_vm;
typedef struct tw_walk tw_walk;

enum {
  TW_TAG_FUNCTION = 0, /* Written in the runtime's language. */
  TW_TAG_BUILTIN = 1,  /* The runtime's own, but of interest to scripts. */
  TW_TAG_STUB = 2      /* The runtime's own, and shown as native code. */
};

/* Two descriptions are one function if their tags are equal and they have the
 * same `object` or, having none, the same prefix, name, resource and line. */
typedef struct tw_function {
  size_t size;
  const char* name;
  const char* prefix;   /* Shown before the name, such as "get ". */
  const char* resource; /* The script. */
  uint32_t line;        /* Where it is defined, from 1. */
  uint32_t tag;         /* TW_TAG_* */
  uintptr_t object;     /* The address of the runtime's function object. */
} tw_function;

typedef enum tw_walk_result {
  TW_WALK_DONE = 0,
  /* The stack cannot be read now. The sample is kept without it, and counted.
   */
  TW_WALK_NOT_NOW = 1,
  /* The walker has asked its VM to call tw_safepoint soon. */
  TW_WALK_AT_SAFEPOINT = 2
} tw_walk_result;

enum {
  /* For a VM that can find its state from a thread: the walker also runs on
   * every thread that has entered none of the VM's stacks, with a null context.
   * There may be 8 such VMs at once. */
  TW_VM_EVERY_THREAD = 1,
  /* Promises that while a thread runs the VM, no other thread unmaps what its
   * walker reads. tw_walk_read is then cheaper. */
  TW_VM_PRIVATE_MEMORY = 2
};

typedef struct tw_vm_options {
  size_t size;
  void* user; /* Passed to both callbacks. */

  /* Lists the frames of a stack with tw_walk_frame. `context` is that stack's.
   * It must be signal-safe, and may use 64 KB of stack. In wall mode it also
   * runs on the collector's thread for a blocked one, so it must find
   * everything from `context` or `thread_id`, through tw_walk_read. */
  tw_walk_result (*walk)(void* user, void* context, tw_walk* walk);

  /* Names a frame id that was not given to tw_function_define, some time after
   * the tick, by filling in `function` and returning non-zero. The strings need
   * to last until its next call. `note` is what tw_walk_note was given, or
   * null. An id without a note must stay valid until tw_function_retire or
   * tw_vm_destroy returns.
   *
   * It runs on the collector's thread or inside a call that drains ticks, never
   * twice at once. It must not call Tickwell, other than tw_read, or wait for a
   * thread that does. */
  int (*describe)(void* user, uint64_t id, const void* note, size_t note_size,
                  tw_function* function);

  uint32_t flags; /* TW_VM_* */
} tw_vm_options;

/* `options` may be null. A process may have 65,535 VMs at once. */
tw_status tw_vm_create(const tw_vm_options* options, tw_vm** vm);

/* Forgets the VM's code and functions; profiles keep their names. Returns
 * TW_CONFLICT while it has stacks. */
tw_status tw_vm_destroy(tw_vm* vm);

/* Says what a frame id means from now on. Ids are the runtime's own. */
tw_status tw_function_define(tw_vm* vm, uint64_t id,
                             const tw_function* function);

/* Frees an id for reuse. Earlier ticks keep their names: if the VM has a
 * `describe` callback, they are drained first. */
tw_status tw_function_retire(tw_vm* vm, uint64_t id);

/* Follows a function object that a collector has moved or freed. Objects that
 * Tickwell has not been told of are ignored. */
tw_status tw_object_move(tw_vm* vm, uintptr_t from, uintptr_t to);
tw_status tw_object_remove(tw_vm* vm, uintptr_t object);

/* Copies memory that may not be mapped, and returns non-zero if it all was.
 * Signal-safe, at the cost of a system call. */
int tw_read(uintptr_t address, void* out, size_t size);

/* ---- The code map: for JIT and AOT code ---------------------------------- */

/* The source position of the code from `offset` up to the next row's. */
typedef struct tw_line {
  uint32_t offset;
  uint32_t line;
  uint32_t
      inlined; /* 0, or the number (from 1) of the inlined call it is in. */
} tw_line;

typedef struct tw_inlined {
  const tw_function* function;
  uint32_t call_line; /* In its caller. */
  uint32_t caller;    /* 0 for the code's own function, or an earlier call. */
} tw_inlined;

enum {
  TW_UNWIND_FRAME_POINTER = 0,
  TW_UNWIND_FIXED_SIZE = 1,
  TW_UNWIND_EH_FRAME = 2
};

typedef struct tw_code {
  size_t size;
  uintptr_t start;
  size_t length;
  const tw_function* function;
  /* Such as "baseline". Tiers share one node, and time is kept for each. The
   * tier "interpreter" counts as interpreted code, and all others as JIT. */
  const char* tier;
  const tw_line* lines; /* By ascending offset. */
  size_t line_count;
  const tw_inlined* inlined;
  size_t inlined_count;
  uint32_t unwind; /* TW_UNWIND_* */
  /* For FIXED_SIZE: how far the caller's stack pointer is above this code's.
   * The return address is the word just below that. */
  uint32_t frame_size;
  const void* eh_frame; /* For EH_FRAME; copied. */
  size_t eh_frame_size;
} tw_code;

/* Attributes later samples in [start, start + length) to the code's function,
 * replacing any code that it overlaps. Call it before the code runs. */
tw_status tw_code_add(tw_vm* vm, const tw_code* code);

/* `from` and `start` are addresses at which code starts. Any other is a mistake
 * (see tw_on_mistake). */
tw_status tw_code_move(tw_vm* vm, uintptr_t from, uintptr_t to, size_t length);
tw_status tw_code_remove(tw_vm* vm, uintptr_t start);

/* ---- Stacks: one for each thread or coroutine that runs a VM's code ------ */

typedef struct tw_shadow_frame {
  uint64_t id;
  uintptr_t stack_address;
  uint32_t line;
} tw_shadow_frame;

/* The fields are for the inline functions below. */
typedef struct tw_stack {
  size_t size;
  tw_shadow_frame* frames;
  uint32_t capacity;
  uint32_t depth;
} tw_stack;

typedef struct tw_stack_options {
  size_t size;
  void* context; /* For the VM's walker, which is skipped if this is null. */
  /* Room for pushed frames; deeper ones are cut and counted. Default 1,024, or
   * none if there is a context. */
  uint32_t shadow_capacity;
  /* For a fiber: the native stack of its own that it runs on. */
  const void* native_stack;
  size_t native_stack_size;
} tw_stack_options;

/* `options` may be null. */
tw_status tw_stack_create(tw_vm* vm, const tw_stack_options* options,
                          tw_stack** stack);

/* A thread's samples show every stack that it has entered and not left, each
 * under the one before: enter a coroutine's stack to resume it, and leave it
 * when it yields. A stack is entered on one thread at a time. None of the three
 * takes a lock or allocates, once the thread is known to Tickwell. */
tw_status tw_stack_enter(tw_stack* stack);
tw_status tw_stack_leave(tw_stack* stack);
/* Leaves one and enters the other. */
tw_status tw_stack_switch(tw_stack* from, tw_stack* to);

/* Frees a stack, entered or not. Accepts null. */
void tw_stack_destroy(tw_stack* stack);

/* Called by tw_pop. */
void tw_report_unbalanced_pop(void);

/* The shadow stack. Only the thread that runs `stack` may use these. */
static inline __attribute__((always_inline)) void tw_push(tw_stack* stack,
                                                          uint64_t id) {
  if (!stack) return;
  const uint32_t depth = stack->depth;
  if (__builtin_expect(depth < stack->capacity, 1)) {
    tw_shadow_frame* frame = &stack->frames[depth];
    frame->id = id;
    frame->stack_address = (uintptr_t)__builtin_frame_address(0);
    frame->line = 0;
  }
  __atomic_signal_fence(__ATOMIC_RELEASE);
  __atomic_store_n(&stack->depth, depth + 1, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void tw_pop(tw_stack* stack) {
  if (!stack) return;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  const uint32_t depth = stack->depth;
  if (__builtin_expect(depth == 0, 0)) {
    tw_report_unbalanced_pop();
  } else {
    __atomic_store_n(&stack->depth, depth - 1, __ATOMIC_RELAXED);
  }
}

/* Sets the line that the top frame is running. */
static inline void tw_set_line(tw_stack* stack, uint32_t line) {
  if (stack && stack->depth - 1 < stack->capacity) {
    __atomic_store_n(&stack->frames[stack->depth - 1].line, line,
                     __ATOMIC_RELAXED);
  }
}

/* After a longjmp or an exception: pops back to an earlier `stack->depth`. */
static inline void tw_pop_to(tw_stack* stack, uint32_t depth) {
  if (stack && depth < stack->depth) {
    __atomic_store_n(&stack->depth, depth, __ATOMIC_RELAXED);
  }
}

/* ---- Walkers: all of these are signal-safe ------------------------------- */

enum {
  TW_WALK_IN_HANDLER = 0,
  TW_WALK_IN_SAFEPOINT = 1,
  TW_WALK_BLOCKED_THREAD = 2,
  TW_WALK_IN_ALLOCATION = 3 /* There is no safepoint to wait for. */
};

typedef struct tw_native_frame {
  uintptr_t address;       /* A byte of the running or calling instruction. */
  uintptr_t stack_address; /* The lowest address of its frame. */
} tw_native_frame;

struct tw_walk {
  size_t size;
  uint32_t occasion; /* TW_WALK_IN_HANDLER, ... */
  uint32_t vm_state; /* The thread's; the walker may set the sample's here. */
  const void* ucontext;          /* The registers, as a ucontext_t, or null. */
  const tw_native_frame* native; /* Leaf first. None at a safepoint. */
  size_t native_count;
  uint64_t thread_id; /* The kernel's, of the thread that is being sampled. */
};

/* Adds a frame, leaf first. It is shown as called by the native frame that
 * holds `stack_address`; 0 puts it with the frame added before it, or at the
 * leaf. Returns zero when there is no more room: the walker should return. */
int tw_walk_frame(tw_walk* walk, uint64_t id, uint32_t line,
                  uintptr_t stack_address);

/* The same, for a frame that is running as compiled code. */
int tw_walk_compiled_frame(tw_walk* walk, uint64_t id, uint32_t line,
                           uintptr_t stack_address);

/* Copies memory that may not be mapped, and returns non-zero if it all was. */
int tw_walk_read(tw_walk* walk, uintptr_t address, void* out, size_t size);

/* Marks native frames as the interpreter's own, which reports fold away. */
void tw_walk_fold_native(tw_walk* walk, size_t first, size_t count);

/* For generated code that is not in the code map, and that only the walker can
 * get past. Keeps the first `kept` native frames, and unwinds the rest anew,
 * starting with `from`, whose frame pointer is taken to be unknown. Call it
 * before tw_walk_fold_native. */
void tw_walk_resume_native(tw_walk* walk, size_t kept,
                           const tw_native_frame* from);

/* For functions that may be freed at any time. Use an id that no other function
 * will have, such as a hash of address and position, and when Tickwell wants a
 * note for it, give the bytes that `describe` will need (4,096 at most). */
int tw_walk_wants_note(tw_walk* walk, uint64_t id);
void tw_walk_note(tw_walk* walk, uint64_t id, const void* note, size_t size);

/* Runs the walker of a stack that this thread has entered, and completes the
 * ticks for which it answered TW_WALK_AT_SAFEPOINT. */
tw_status tw_safepoint(tw_stack* stack);

/* ---- Labels and markers -------------------------------------------------- */

/* Later samples of the calling thread carry this label, such as a tenant or a
 * request. A null `value` removes it, and a null `key` removes all. A thread
 * may have 64, of up to 4,096 bytes for each key and value. */
tw_status tw_thread_set_label(const char* key, const char* value);

/* The same for a coroutine, on whichever thread has entered its stack. Its
 * labels are added to those of the stacks around it and of the thread, and
 * replace any with the same key. */
tw_status tw_stack_set_label(tw_stack* stack, const char* key,
                             const char* value);

/* The same for coroutines that have no tw_stack because a walker finds them.
 * The walker tells which are running, innermost first and 32 at most, by the
 * runtime's own ids. Remove a coroutine's labels when it dies. */
tw_status tw_coroutine_set_label(tw_vm* vm, uint64_t coroutine, const char* key,
                                 const char* value);
void tw_walk_coroutine(tw_walk* walk, uint64_t coroutine); /* Signal-safe. */

/* The clock that markers use. Signal-safe. */
uint64_t tw_now_ns(void);

/* Marks the calling thread's timeline from `start_ns` until now or, if that is
 * zero, at this instant. `detail` may be null. Each text may have 4,096 bytes.
 * It does nothing unless a profile is running. */
tw_status tw_marker_add(const char* name, const char* detail,
                        uint64_t start_ns);

/* ---- Allocations: for TW_MODE_ALLOC profiles ----------------------------- */

/* One allocator's share of the sampling. One thread at a time may use it, so
 * make one for each heap that has a lock, or for each thread. A block may be
 * freed through another than the one that allocated it. The fields are for the
 * inline functions below. */
typedef struct tw_heap {
  size_t size;
  int64_t bytes_until_sample;
  const uint64_t* sampled_bits;
  uintptr_t bit_mask;
} tw_heap;

tw_status tw_heap_create(tw_heap** heap);
void tw_heap_destroy(tw_heap* heap); /* Accepts null. */

/* Called by the inline functions below. `to` is null for a free. */
void tw_report_allocation(tw_heap* heap, const void* block, size_t bytes);
void tw_report_move(const void* from, const void* to);

/* Call it after each allocation, where the VM's stack can be walked. Now and
 * then it takes a sample, and may drain ticks. */
static inline void tw_allocated(tw_heap* heap, const void* block,
                                size_t bytes) {
  if (heap &&
      __builtin_expect((heap->bytes_until_sample -= (int64_t)bytes) < 0, 0)) {
    tw_report_allocation(heap, block, bytes);
  }
}

/* Lets an allocator end in a tail call. If this returns non-zero, it has
 * counted the bytes that are about to be allocated; otherwise call
 * tw_allocated. */
static inline int tw_skip_allocation(tw_heap* heap, size_t bytes) {
  if (!heap) return 1;
  const int64_t left = heap->bytes_until_sample - (int64_t)bytes;
  if (left < 0) return 0;
  heap->bytes_until_sample = left;
  return 1;
}

/* Likewise: if this returns zero, tw_moved and tw_freed would do nothing. */
static inline int tw_may_be_sampled(const tw_heap* heap, const void* block) {
  if (!heap) return 0;
  const uintptr_t bit = (uintptr_t)block >> 4 & heap->bit_mask;
  const uint64_t word =
      __atomic_load_n(&heap->sampled_bits[bit / 64], __ATOMIC_RELAXED);
  return (int)(word >> bit % 64 & 1);
}

/* For a collector that moves blocks. Call it before `from` can be reused. */
static inline void tw_moved(const tw_heap* heap, const void* from,
                            const void* to) {
  if (__builtin_expect(tw_may_be_sampled(heap, from), 0))
    tw_report_move(from, to);
}

/* Call it before the block can be reused. */
static inline void tw_freed(const tw_heap* heap, const void* block) {
  tw_moved(heap, block, NULL); /* NOLINT(modernize-use-nullptr) */
}

/* ---- A sampler of the runtime's own: for TW_ENGINE_MANUAL profiles ------- */

/* Samples the calling thread, as it was at `ucontext`, or here if that is null.
 * Signal-safe. The thread must have called tw_thread_current before. */
tw_status tw_sample(const void* ucontext, uint64_t weight_ns);

typedef struct tw_tick_frame {
  uint64_t value; /* A frame id, or an address in native or mapped code. */
  uint32_t line;
  uint32_t is_address;
} tw_tick_frame;

typedef struct tw_tick {
  size_t size;
  const tw_tick_frame* frames; /* Leaf first. */
  size_t frame_count;
  uint64_t weight_ns;
  uint64_t thread_id; /* The kernel's, or any number. Default: the caller's. */
  uint32_t vm_state;
} tw_tick;

/* Hands in a stack that the runtime has walked itself. */
tw_status tw_tick_add(tw_vm* vm, const tw_tick* tick);

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_TICKWELL_H_ */
