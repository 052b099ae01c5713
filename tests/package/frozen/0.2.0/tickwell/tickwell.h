/* Tickwell: a sampling profiler that a language runtime links in.
 *
 * Every function may be called from any thread, and none is signal-safe, unless
 * it says otherwise. None prints, aborts, throws or changes errno. One that
 * fails changes nothing, and tw_last_error() gives the cause. Strings are UTF-8
 * and are copied.
 *
 * A struct that starts with its own size may gain fields in later releases.
 * Zero it, set `size` to its sizeof, and then set the fields that you need:
 * zero is always the default.
 *
 * With -DTICKWELL_DISABLED, on any system, every call is inline and does
 * nothing, and no library is needed. tw_profile_start and the calls that read a
 * profile then return TW_UNAVAILABLE, and the rest succeed. */

#ifndef TICKWELL_TICKWELL_H_
#define TICKWELL_TICKWELL_H_

#include <stddef.h>
#include <stdint.h>

#include "internal/linkage.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TW_VERSION "0.2.0"

/* The TW_VERSION that the library was built with. */
TW_API const char* tw_version(void);

typedef enum tw_status {
  TW_OK = 0,
  TW_INVALID_ARGUMENT = 1,
  TW_OUT_OF_MEMORY = 2,
  TW_UNAVAILABLE = 3, /* The system refuses, or the runtime is unknown. */
  TW_CONFLICT = 4,    /* Not possible beside what is running now. */
  TW_IO_ERROR = 5
} tw_status;

/* Why this thread's latest failed call failed. Valid until its next one. */
TW_API const char* tw_last_error(void);

/* Has `handler` told of mistakes that no status can report, such as a pop of an
 * empty stack or a move of unknown code. It may run on the recorder's thread,
 * and must not call Tickwell. Running profiles count mistakes in any case. */
TW_API void tw_on_mistake(void (*handler)(void* user, const char* message),
                          void* user);

/* ---- Profiles ---------------------------------------------------------- */

typedef struct tw_profile tw_profile;

enum {
  TW_MODE_CPU = 0,
  TW_MODE_WALL = 1,  /* Adds the time that threads spend blocked. */
  TW_MODE_ALLOC = 2, /* Bytes instead of time: see tw_allocated. */
  TW_MODE_LOCK = 3   /* Time spent waiting for locks: see tw_lock_wait_begin. */
};

enum {
  TW_ENGINE_AUTO = 0,  /* perf if allowed and there is no seccomp filter. */
  TW_ENGINE_PERF = 1,  /* Any rate up to 10,000 Hz. */
  TW_ENGINE_TIMER = 2, /* At most the kernel's tick rate. */
  TW_ENGINE_MANUAL = 3 /* No clock: only tw_sample and tw_tick_add. */
};

enum {
  /* Keeps weights but not when each sample was taken, so that memory grows
   * with the number of distinct stacks only. */
  TW_PROFILE_NO_TIMELINE = 1,
  /* Starts no recorder thread; call tw_drain several times a second. Rules out
   * the perf engine and wall mode. */
  TW_PROFILE_NO_THREAD = 2,
  /* Forgets samples once they are in the file at `path`. */
  TW_PROFILE_FILE_ONLY = 4,
  /* Adds to what is at `path` instead of replacing it. */
  TW_PROFILE_APPEND = 8,
  /* With TW_MODE_WALL, adds the sample type `tasks`: see tw_task_resume. */
  TW_PROFILE_TASKS = 16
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
  /* Default SIGURG, or SIGWINCH if that is in use. Other senders' signals are
   * passed on. A real-time signal gets the timer engine. */
  int32_t signal;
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
TW_API tw_status tw_profile_start(const tw_profile_options* options,
                                  tw_profile** profile);

/* Stopping a stopped profile does nothing. Returns TW_IO_ERROR if the file at
 * `path` is incomplete; the profile is stopped all the same. */
TW_API tw_status tw_profile_stop(tw_profile* profile);

/* Makes a stopped copy of all that `profile` has recorded so far. */
TW_API tw_status tw_profile_snapshot(tw_profile* profile,
                                     tw_profile** snapshot);

/* The formats, as `tickwell convert` and `tickwell report` write them. A static
 * link takes in each of the last five only if the program calls its function.
 */
typedef struct tw_format tw_format;
TW_API const tw_format* tw_format_tw(void);         /* .tw */
TW_API const tw_format* tw_format_folded(void);     /* .folded */
TW_API const tw_format* tw_format_pprof(void);      /* .pb.gz, .pprof */
TW_API const tw_format* tw_format_firefox(void);    /* .json */
TW_API const tw_format* tw_format_cpuprofile(void); /* .cpuprofile */
TW_API const tw_format* tw_format_speedscope(void); /* .speedscope.json */
TW_API const tw_format* tw_format_html(void);       /* .html, with sources */
TW_API const tw_format* tw_format_svg(void);        /* .svg, a flame graph */
TW_API const tw_format* tw_format_text(void);       /* .txt, the report */

/* These three write all that has been recorded so far, with native frames named
 * from the symbol tables of their binaries. If one fails, the profile is kept.
 *
 * A file is replaced atomically, and gzipped if `path` ends in ".gz". The path
 * "-" is standard output. */
TW_API tw_status tw_profile_save_as(tw_profile* profile,
                                    const tw_format* format, const char* path);

/* `format` is a name such as "folded"; null chooses by the extension of `path`,
 * and "tw" for an unknown one. Returns TW_UNAVAILABLE for a format that has not
 * been linked in. */
TW_API tw_status tw_profile_save(tw_profile* profile, const char* path,
                                 const char* format);

/* Gives the bytes to `write`, in one piece or more, on the calling thread and
 * outside every lock. Any status of its but TW_OK ends the call, and is
 * returned. */
TW_API tw_status tw_profile_write(
    tw_profile* profile, const tw_format* format,
    tw_status (*write)(void* user, const void* bytes, size_t size), void* user);

/* Stops the profile if it is running, and frees it. Accepts null. */
TW_API void tw_profile_free(tw_profile* profile);

/* Moves the ticks taken so far into the running profiles. */
TW_API tw_status tw_drain(void);

/* Has the recorder complete every running profile's file, for a process that
 * is about to exec or die. Recording goes on. Signal-safe. Returns
 * TW_UNAVAILABLE if that has not happened within `timeout_ms`. */
TW_API tw_status tw_flush(uint32_t timeout_ms);

/* The library's thread gets in the way of a few calls: glibc aborts a change of
 * user or group that fails on one thread, and unshare and setns may refuse a
 * process that has two. Put them between these. Pauses nest.
 *
 * When tw_collector_pause returns, the library has no thread. Sampling goes on,
 * on the timer, as with TW_PROFILE_NO_THREAD. It stays that way if
 * tw_collector_resume returns TW_UNAVAILABLE, as it does after
 * unshare(CLONE_NEWPID). That returns TW_CONFLICT if there is no pause. */
TW_API tw_status tw_collector_pause(void);
TW_API tw_status tw_collector_resume(void);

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
  /* For native code: its binary's path, and the link-time address of one of the
   * instructions that were sampled, as addr2line takes it. Otherwise "" and 0.
   */
  const char* module;
  uint64_t offset;
  uint32_t column; /* Where it is defined, or 0. */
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
TW_API tw_status tw_profile_trees(tw_profile* profile,
                                  const tw_thread_tree** first);
TW_API tw_status tw_profile_counters(tw_profile* profile,
                                     const tw_counter** first);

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
TW_API tw_thread* tw_thread_current(void);

/* Names the calling thread in profiles. The default is the system's name. */
TW_API tw_status tw_thread_set_name(const char* name);

/* Gives a state of the runtime's own a number. There may be 250 of them. */
TW_API tw_status tw_vm_state_define(const char* name, uint32_t* state);

/* Samples keep the state that their thread was in. Those in TW_STATE_GC and
 * TW_STATE_COMPILER end in a frame that says so. Signal-safe. */
TW_INLINE void tw_set_vm_state(tw_thread* thread, uint32_t state);

/* ---- VMs and their functions -------------------------------------------- */

typedef struct tw_vm tw_vm;
typedef struct tw_walk tw_walk;

enum {
  TW_TAG_FUNCTION = 0, /* Written in the runtime's language. */
  TW_TAG_BUILTIN = 1,  /* The runtime's own, but of interest to scripts. */
  TW_TAG_STUB = 2      /* The runtime's own, and shown as native code. */
};

/* The source position of the bytecode from `offset` up to the next row's. */
typedef struct tw_position {
  uint32_t offset;
  uint32_t line;
  uint32_t column; /* From 1, or 0. */
} tw_position;

/* Two descriptions are one function if their tags are equal and they have the
 * same `object` or, having none, the same prefix, name, resource, line and
 * column. Once an object's function has been retired, another name or place for
 * that object is another function. */
typedef struct tw_function {
  size_t size;
  const char* name;
  const char* prefix;   /* Shown before the name, such as "get ". */
  const char* resource; /* The script. */
  uint32_t line;        /* Where it is defined, from 1. */
  uint32_t tag;         /* TW_TAG_* */
  uintptr_t object;     /* The address of the runtime's function object. */
  uint32_t column;      /* Where it is defined, from 1. */
  /* By ascending offset, and copied. With these, the `line` of each of its
   * frames is a bytecode offset, which is looked up after the tick. */
  const tw_position* positions;
  size_t position_count;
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
  TW_VM_PRIVATE_MEMORY = 2,
  /* Marks the interpreter's own native frames, which reports fold away: those
   * from the one that holds a stack's outermost frame to the leaf, if they are
   * in the same binary as that one. */
  TW_VM_FOLD_NATIVE = 4
};

typedef struct tw_vm_options {
  size_t size;
  void* user; /* Passed to the callbacks. */

  /* Lists the frames of a stack with tw_walk_frame. `context` is that stack's.
   * It must be signal-safe, and may use 64 KB of stack. In wall mode it also
   * runs on the recorder's thread for a blocked one, so it must find
   * everything from `context` or `thread_id`, through tw_walk_read. */
  tw_walk_result (*walk)(void* user, void* context, tw_walk* walk);

  /* Names a frame id that was not given to tw_function_define, some time after
   * the tick, by filling in `function` and returning non-zero. The strings need
   * to last until its next call. `note` is what tw_walk_note was given, or
   * null. An id without a note must stay valid until tw_function_retire or
   * tw_vm_destroy returns.
   *
   * It runs on the recorder's thread or inside a call that drains ticks, never
   * twice at once. It must not call Tickwell, other than tw_read, or wait for a
   * thread that does. */
  int (*describe)(void* user, uint64_t id, const void* note, size_t note_size,
                  tw_function* function);

  uint32_t flags; /* TW_VM_* */

  /* Gives tw_function_define and tw_code_add all that the VM has now, or has
   * the VM do so soon. It runs outside every lock, on a thread that calls
   * tw_profile_start, and in tw_vm_create if something is recording already, as
   * `tickwell record` is. It must not destroy its VM.
   *
   * Tickwell keeps this VM's functions and code only while tw_is_recording. At
   * other times the runtime need report nothing. */
  void (*list)(void* user, tw_vm* vm);
} tw_vm_options;

/* `options` may be null. A process may have 65,535 VMs at once. */
TW_API tw_status tw_vm_create(const tw_vm_options* options, tw_vm** vm);

/* Forgets the VM's code and functions; profiles keep their names. Returns
 * TW_CONFLICT while it has stacks. */
TW_API tw_status tw_vm_destroy(tw_vm* vm);

/* Whether a profile is running or starting, or `tickwell record` is sampling
 * this process. While it is zero, a VM with `list` may skip every call about
 * its functions, objects and code, and one with `describe` may skip retiring
 * the ids that it has not defined. Signal-safe, and accepts null. */
TW_INLINE int tw_is_recording(const tw_vm* vm);

/* Says what a frame id means from now on. Ids are the runtime's own. */
TW_API tw_status tw_function_define(tw_vm* vm, uint64_t id,
                                    const tw_function* function);

/* Frees an id for reuse. Earlier ticks keep their names: if the VM has a
 * `describe` callback, they are drained first. */
TW_API tw_status tw_function_retire(tw_vm* vm, uint64_t id);

/* Follows a function object that has been moved or freed. Objects that
 * Tickwell has not been told of are ignored. */
TW_API tw_status tw_object_move(tw_vm* vm, uintptr_t from, uintptr_t to);
TW_API tw_status tw_object_remove(tw_vm* vm, uintptr_t object);

/* Copies memory that may not be mapped, and returns non-zero if it all was.
 * Signal-safe, at the cost of a system call. */
TW_API int tw_read(uintptr_t address, void* out, size_t size);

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
  const uint32_t* columns; /* One for each of `lines`, from 1. */
} tw_code;

/* Attributes later samples in [start, start + length) to the code's function,
 * replacing any code that it overlaps. Call it before the code runs. */
TW_API tw_status tw_code_add(tw_vm* vm, const tw_code* code);

/* `from` and `start` are addresses at which code starts. Any other is a mistake
 * (see tw_on_mistake). */
TW_API tw_status tw_code_move(tw_vm* vm, uintptr_t from, uintptr_t to,
                              size_t length);
TW_API tw_status tw_code_remove(tw_vm* vm, uintptr_t start);

/* Says why the code at `start` is being thrown away, in up to 4,096 bytes, and
 * leaves it in the map. Running profiles count each reason for each function,
 * and mark the calling thread's timeline. */
TW_API tw_status tw_code_deoptimized(tw_vm* vm, uintptr_t start,
                                     const char* reason);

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
  uint32_t room; /* The capacity, once the stack has been entered. */
} tw_stack;

typedef struct tw_stack_options {
  size_t size;
  void* context; /* For the VM's walker, which is skipped if this is null. */
  /* Room for pushed frames, allocated at once. Deeper stacks are counted, and
   * shown cut there, with their running function after the cut. Default: little
   * room at first, and no cut. */
  uint32_t shadow_capacity;
  /* For a fiber: the native stack of its own that it runs on. */
  const void* native_stack;
  size_t native_stack_size;
} tw_stack_options;

/* `options` may be null. */
TW_API tw_status tw_stack_create(tw_vm* vm, const tw_stack_options* options,
                                 tw_stack** stack)
    TW_LINKED_AS("tw_stack_create_v2");

/* A thread's samples show every stack that it has entered and not left, each
 * under the one before: enter a coroutine's stack to resume it, and leave it
 * when it yields. A stack is entered on one thread at a time. None of the three
 * takes a lock or allocates, once the thread is known to Tickwell. */
TW_API tw_status tw_stack_enter(tw_stack* stack);
TW_API tw_status tw_stack_leave(tw_stack* stack);
/* Leaves one and enters the other. */
TW_API tw_status tw_stack_switch(tw_stack* from, tw_stack* to);

/* Frees a stack, entered or not. Accepts null. */
TW_API void tw_stack_destroy(tw_stack* stack);

/* The shadow stack. Only the thread that runs `stack` may use these, and a
 * stack must be entered before its first push. A push allocates when the stack
 * is deeper than it has ever been.
 *
 * A frame is shown as called by the native function that has tw_push in its
 * text. */
TW_INLINE void tw_push(tw_stack* stack, uint64_t id);
TW_INLINE void tw_pop(tw_stack* stack);

/* For a helper that returns while the frame stays: the frame is shown as called
 * by the native frame that holds `stack_address`. */
TW_INLINE void tw_push_at(tw_stack* stack, uint64_t id,
                          uintptr_t stack_address);

/* An address in the calling function's native frame. Signal-safe. */
TW_INLINE uintptr_t tw_stack_address(void);

/* Sets the line that the top frame is running or, if its function has
 * `positions`, the bytecode offset. */
TW_INLINE void tw_set_line(tw_stack* stack, uint32_t line);

/* After a longjmp or an exception: pops back to an earlier `stack->depth`. */
TW_INLINE void tw_pop_to(tw_stack* stack, uint32_t depth);

/* Called by the functions above. */
TW_API void tw_report_unbalanced_pop(void);
TW_API int tw_stack_make_room(tw_stack* stack);

/* ---- Walkers: all of these are signal-safe ------------------------------- */

enum {
  TW_WALK_IN_HANDLER = 0,
  TW_WALK_IN_SAFEPOINT = 1,
  TW_WALK_BLOCKED_THREAD = 2,
  /* Also in a call about a lock. There is no safepoint to wait for. */
  TW_WALK_IN_ALLOCATION = 3,
  /* In tw_task_suspend. There are no native frames, and no safepoint. */
  TW_WALK_SUSPENDED_TASK = 4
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
 * leaf. An address outside the thread's stack is a mistake. If the function has
 * `positions`, `line` is a bytecode offset. Returns zero when there is no more
 * room: the walker should return. */
TW_API int tw_walk_frame(tw_walk* walk, uint64_t id, uint32_t line,
                         uintptr_t stack_address);

/* The same, for a frame that is running as compiled code. */
TW_API int tw_walk_compiled_frame(tw_walk* walk, uint64_t id, uint32_t line,
                                  uintptr_t stack_address);

/* Copies memory that may not be mapped, and returns non-zero if it all was. */
TW_API int tw_walk_read(tw_walk* walk, uintptr_t address, void* out,
                        size_t size);

/* Marks native frames as the interpreter's own, which reports fold away. */
TW_API void tw_walk_fold_native(tw_walk* walk, size_t first, size_t count);

/* For generated code that is not in the code map, and that only the walker can
 * get past. Keeps the first `kept` native frames, and unwinds the rest anew,
 * starting with `from`, whose frame pointer is taken to be unknown. Call it
 * before tw_walk_fold_native. */
TW_API void tw_walk_resume_native(tw_walk* walk, size_t kept,
                                  const tw_native_frame* from);

/* For functions that may be freed at any time. Use an id that no other function
 * will have, such as a hash of address and position, and when Tickwell wants a
 * note for it, give the bytes that `describe` will need (4,096 at most). */
TW_API int tw_walk_wants_note(tw_walk* walk, uint64_t id);
TW_API void tw_walk_note(tw_walk* walk, uint64_t id, const void* note,
                         size_t size);

/* Runs the walker of a stack that this thread has entered, and completes the
 * ticks for which it answered TW_WALK_AT_SAFEPOINT. */
TW_API tw_status tw_safepoint(tw_stack* stack);

/* ---- Labels and markers -------------------------------------------------- */

/* Later samples of the calling thread carry this label, such as a tenant or a
 * request. A null `value` removes it, and a null `key` removes all. A thread
 * may have 64, of up to 4,096 bytes for each key and value. */
TW_API tw_status tw_thread_set_label(const char* key, const char* value);

/* The same for a coroutine, on whichever thread has entered its stack. Its
 * labels are added to those of the stacks around it and of the thread, and
 * replace any with the same key. */
TW_API tw_status tw_stack_set_label(tw_stack* stack, const char* key,
                                    const char* value);

/* The same for coroutines that have no tw_stack because a walker finds them.
 * The walker tells which are running, innermost first and 32 at most, by the
 * runtime's own ids. Remove a coroutine's labels when it dies. */
TW_API tw_status tw_coroutine_set_label(tw_vm* vm, uint64_t coroutine,
                                        const char* key, const char* value);
TW_API void tw_walk_coroutine(tw_walk* walk,
                              uint64_t coroutine); /* Signal-safe. */

/* The clock that markers use. Signal-safe. */
TW_API uint64_t tw_now_ns(void);

/* Marks the calling thread's timeline from `start_ns` until now or, if that is
 * zero, at this instant. `detail` may be null. Each text may have 4,096 bytes.
 * It does nothing unless a profile is running. */
TW_API tw_status tw_marker_add(const char* name, const char* detail,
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

/* The binary that calls this is taken to report its own blocks. So that none
 * counts twice, `tickwell record` leaves out its malloc, new and mmap. */
TW_API tw_status tw_heap_create(tw_heap** heap);
TW_API void tw_heap_destroy(tw_heap* heap); /* Accepts null. */

/* Called by the inline functions below. `to` is null for a free. */
TW_API void tw_report_allocation(tw_heap* heap, const void* block,
                                 size_t bytes);
TW_API void tw_report_move(const void* from, const void* to);

/* Call it after each allocation, where the VM's stack can be walked. Now and
 * then it takes a sample, and may drain ticks. */
TW_INLINE void tw_allocated(tw_heap* heap, const void* block, size_t bytes);

/* Lets an allocator end in a tail call. If this returns non-zero, it has
 * counted the bytes that are about to be allocated; otherwise call
 * tw_allocated. */
TW_INLINE int tw_skip_allocation(tw_heap* heap, size_t bytes);

/* Likewise: if this returns zero, tw_moved and tw_freed would do nothing. */
TW_INLINE int tw_may_be_sampled(const tw_heap* heap, const void* block);

/* For a garbage collector that moves blocks. Call it before `from` can be
 * reused. */
TW_INLINE void tw_moved(const tw_heap* heap, const void* from, const void* to);

/* Call it before the block can be reused. */
TW_INLINE void tw_freed(const tw_heap* heap, const void* block);

/* ---- Locks: for TW_MODE_LOCK profiles ------------------------------------ */

/* For a runtime's own locks; `tickwell record` watches pthread's already. A
 * lock is known by any address. None of the three takes a lock or allocates,
 * once the thread is known to Tickwell.
 *
 * Put the first two around the wait for a lock that was found taken, and give
 * the second what the first returned. `is_acquired` is zero if it gave up. */
TW_API uint64_t tw_lock_wait_begin(const void* lock);
TW_API void tw_lock_wait_end(const void* lock, uint64_t wait, int is_acquired);

/* Call it just before each release, or each that has waiters. The calling stack
 * is charged with the time that others have waited. */
TW_API void tw_lock_release(const void* lock);

/* ---- Tasks: for TW_PROFILE_TASKS ----------------------------------------- */

/* A task is work that can be suspended while its thread goes on, such as a
 * request's coroutine. It is known by any address, until tw_task_end. The
 * sample type `tasks` has each task's time, running or suspended, under the
 * stack of the task that awaits it. These do nothing unless a profile wants
 * tasks.
 *
 * The task starts or goes on running, on the calling thread. */
TW_API tw_status tw_task_resume(const void* task);

/* The task stops running, and `stack` has its frames, pushed or for the VM's
 * walker to list. The stack need not be entered, and is read only in this call.
 *
 * A running task's frames are cut from its thread's at the outermost function
 * that it was last suspended in. So suspend a new task once before it runs. */
TW_API tw_status tw_task_suspend(const void* task, tw_stack* stack);

/* Until `task` resumes, it waits for `other`, which has not ended. While it
 * waits for any, their time is counted in place of its own. */
TW_API tw_status tw_task_await(const void* task, const void* other);

TW_API tw_status tw_task_end(const void* task);

/* ---- A sampler of the runtime's own: for TW_ENGINE_MANUAL profiles ------- */

/* Samples the calling thread, as it was at `ucontext`, or here if that is null.
 * Signal-safe. The thread must have called tw_thread_current before. */
TW_API tw_status tw_sample(const void* ucontext, uint64_t weight_ns);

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
TW_API tw_status tw_tick_add(tw_vm* vm, const tw_tick* tick);

#ifdef TICKWELL_DISABLED
#include "internal/disabled.h"
#else
#include "internal/inline.h"
#endif

#ifdef __cplusplus
}
#endif

#endif /* TICKWELL_TICKWELL_H_ */
