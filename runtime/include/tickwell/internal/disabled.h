/* The functions of tickwell.h under TICKWELL_DISABLED, in standard C99. What
 * they create is never null, so that a host's own checks pass. */

#ifndef TICKWELL_INTERNAL_DISABLED_H_
#define TICKWELL_INTERNAL_DISABLED_H_

TW_API const char* tw_version(void) { return TW_VERSION; }
TW_API const char* tw_last_error(void) {
  return "this program was built with TICKWELL_DISABLED";
}
TW_API void tw_on_mistake(void (*handler)(void* user, const char* message),
                          void* user) {
  (void)handler, (void)user;
}
TW_API tw_status tw_profile_start(const tw_profile_options* options,
                                  tw_profile** profile) {
  (void)options, (void)profile;
  return TW_UNAVAILABLE;
}
TW_API tw_status tw_profile_stop(tw_profile* profile) {
  (void)profile;
  return TW_OK;
}
TW_API tw_status tw_profile_snapshot(tw_profile* profile,
                                     tw_profile** snapshot) {
  (void)profile, (void)snapshot;
  return TW_UNAVAILABLE;
}
TW_API const tw_format* tw_format_tw(void) { return NULL; }
TW_API const tw_format* tw_format_folded(void) { return NULL; }
TW_API const tw_format* tw_format_pprof(void) { return NULL; }
TW_API const tw_format* tw_format_firefox(void) { return NULL; }
TW_API const tw_format* tw_format_cpuprofile(void) { return NULL; }
TW_API const tw_format* tw_format_speedscope(void) { return NULL; }
TW_API const tw_format* tw_format_html(void) { return NULL; }
TW_API const tw_format* tw_format_svg(void) { return NULL; }
TW_API const tw_format* tw_format_text(void) { return NULL; }
TW_API tw_status tw_profile_save_as(tw_profile* profile,
                                    const tw_format* format, const char* path) {
  (void)profile, (void)format, (void)path;
  return TW_UNAVAILABLE;
}
TW_API tw_status tw_profile_save(tw_profile* profile, const char* path,
                                 const char* format) {
  (void)profile, (void)path, (void)format;
  return TW_UNAVAILABLE;
}
TW_API tw_status tw_profile_write(tw_profile* profile, const tw_format* format,
                                  tw_status (*write)(void* user,
                                                     const void* bytes,
                                                     size_t size),
                                  void* user) {
  (void)profile, (void)format, (void)write, (void)user;
  return TW_UNAVAILABLE;
}
TW_API void tw_profile_free(tw_profile* profile) { (void)profile; }
TW_API tw_status tw_drain(void) { return TW_OK; }
TW_API tw_status tw_flush(uint32_t timeout_ms) {
  (void)timeout_ms;
  return TW_OK;
}
TW_API tw_status tw_collector_pause(void) { return TW_OK; }
TW_API tw_status tw_collector_resume(void) { return TW_OK; }
TW_API tw_status tw_profile_trees(tw_profile* profile,
                                  const tw_thread_tree** first) {
  (void)profile, (void)first;
  return TW_UNAVAILABLE;
}
TW_API tw_status tw_profile_counters(tw_profile* profile,
                                     const tw_counter** first) {
  (void)profile, (void)first;
  return TW_UNAVAILABLE;
}
TW_API tw_thread* tw_thread_current(void) {
  static tw_thread thread = {sizeof(tw_thread), 0};
  return &thread;
}
TW_API tw_status tw_thread_set_name(const char* name) {
  (void)name;
  return TW_OK;
}
TW_API tw_status tw_vm_state_define(const char* name, uint32_t* state) {
  (void)name;
  if (state) *state = TW_STATE_OTHER;
  return TW_OK;
}
TW_INLINE void tw_set_vm_state(tw_thread* thread, uint32_t state) {
  (void)thread, (void)state;
}
TW_API tw_status tw_vm_create(const tw_vm_options* options, tw_vm** vm) {
  (void)options;
  static char nothing;
  if (vm) *vm = (tw_vm*)&nothing;
  return TW_OK;
}
TW_API tw_status tw_vm_destroy(tw_vm* vm) {
  (void)vm;
  return TW_OK;
}
TW_INLINE int tw_is_recording(const tw_vm* vm) {
  (void)vm;
  return 0;
}
TW_API tw_status tw_function_define(tw_vm* vm, uint64_t id,
                                    const tw_function* function) {
  (void)vm, (void)id, (void)function;
  return TW_OK;
}
TW_API tw_status tw_function_retire(tw_vm* vm, uint64_t id) {
  (void)vm, (void)id;
  return TW_OK;
}
TW_API tw_status tw_object_move(tw_vm* vm, uintptr_t from, uintptr_t to) {
  (void)vm, (void)from, (void)to;
  return TW_OK;
}
TW_API tw_status tw_object_remove(tw_vm* vm, uintptr_t object) {
  (void)vm, (void)object;
  return TW_OK;
}
TW_API int tw_read(uintptr_t address, void* out, size_t size) {
  (void)address, (void)out, (void)size;
  return 0;
}
TW_API tw_status tw_code_add(tw_vm* vm, const tw_code* code) {
  (void)vm, (void)code;
  return TW_OK;
}
TW_API tw_status tw_code_move(tw_vm* vm, uintptr_t from, uintptr_t to,
                              size_t length) {
  (void)vm, (void)from, (void)to, (void)length;
  return TW_OK;
}
TW_API tw_status tw_code_remove(tw_vm* vm, uintptr_t start) {
  (void)vm, (void)start;
  return TW_OK;
}
TW_API tw_status tw_code_deoptimized(tw_vm* vm, uintptr_t start,
                                     const char* reason) {
  (void)vm, (void)start, (void)reason;
  return TW_OK;
}
TW_API tw_status tw_stack_create(tw_vm* vm, const tw_stack_options* options,
                                 tw_stack** stack) {
  (void)vm, (void)options;
  static tw_stack empty = {sizeof(tw_stack), NULL, 0, 0, 0};
  if (stack) *stack = &empty;
  return TW_OK;
}
TW_API tw_status tw_stack_enter(tw_stack* stack) {
  (void)stack;
  return TW_OK;
}
TW_API tw_status tw_stack_leave(tw_stack* stack) {
  (void)stack;
  return TW_OK;
}
TW_API tw_status tw_stack_switch(tw_stack* from, tw_stack* to) {
  (void)from, (void)to;
  return TW_OK;
}
TW_API void tw_stack_destroy(tw_stack* stack) { (void)stack; }
TW_INLINE void tw_push(tw_stack* stack, uint64_t id) { (void)stack, (void)id; }
TW_INLINE void tw_pop(tw_stack* stack) { (void)stack; }
TW_INLINE void tw_push_at(tw_stack* stack, uint64_t id,
                          uintptr_t stack_address) {
  (void)stack, (void)id, (void)stack_address;
}
TW_INLINE uintptr_t tw_stack_address(void) { return 0; }
TW_INLINE void tw_set_line(tw_stack* stack, uint32_t line) {
  (void)stack, (void)line;
}
TW_INLINE void tw_pop_to(tw_stack* stack, uint32_t depth) {
  (void)stack, (void)depth;
}
TW_API void tw_report_unbalanced_pop(void) {}
TW_API int tw_stack_make_room(tw_stack* stack) {
  (void)stack;
  return 0;
}
TW_API int tw_walk_frame(tw_walk* walk, uint64_t id, uint32_t line,
                         uintptr_t stack_address) {
  (void)walk, (void)id, (void)line, (void)stack_address;
  return 0;
}
TW_API int tw_walk_compiled_frame(tw_walk* walk, uint64_t id, uint32_t line,
                                  uintptr_t stack_address) {
  (void)walk, (void)id, (void)line, (void)stack_address;
  return 0;
}
TW_API int tw_walk_read(tw_walk* walk, uintptr_t address, void* out,
                        size_t size) {
  (void)walk, (void)address, (void)out, (void)size;
  return 0;
}
TW_API void tw_walk_fold_native(tw_walk* walk, size_t first, size_t count) {
  (void)walk, (void)first, (void)count;
}
TW_API void tw_walk_resume_native(tw_walk* walk, size_t kept,
                                  const tw_native_frame* from) {
  (void)walk, (void)kept, (void)from;
}
TW_API int tw_walk_wants_note(tw_walk* walk, uint64_t id) {
  (void)walk, (void)id;
  return 0;
}
TW_API void tw_walk_note(tw_walk* walk, uint64_t id, const void* note,
                         size_t size) {
  (void)walk, (void)id, (void)note, (void)size;
}
TW_API tw_status tw_safepoint(tw_stack* stack) {
  (void)stack;
  return TW_OK;
}
TW_API tw_status tw_thread_set_label(const char* key, const char* value) {
  (void)key, (void)value;
  return TW_OK;
}
TW_API tw_status tw_stack_set_label(tw_stack* stack, const char* key,
                                    const char* value) {
  (void)stack, (void)key, (void)value;
  return TW_OK;
}
TW_API tw_status tw_coroutine_set_label(tw_vm* vm, uint64_t coroutine,
                                        const char* key, const char* value) {
  (void)vm, (void)coroutine, (void)key, (void)value;
  return TW_OK;
}
TW_API void tw_walk_coroutine(tw_walk* walk, uint64_t coroutine) {
  (void)walk, (void)coroutine;
}
TW_API uint64_t tw_now_ns(void) { return 0; }
TW_API tw_status tw_marker_add(const char* name, const char* detail,
                               uint64_t start_ns) {
  (void)name, (void)detail, (void)start_ns;
  return TW_OK;
}
TW_API tw_status tw_heap_create(tw_heap** heap) {
  static tw_heap empty = {sizeof(tw_heap), 0, NULL, 0};
  if (heap) *heap = &empty;
  return TW_OK;
}
TW_API void tw_heap_destroy(tw_heap* heap) { (void)heap; }
TW_API void tw_report_allocation(tw_heap* heap, const void* block,
                                 size_t bytes) {
  (void)heap, (void)block, (void)bytes;
}
TW_API void tw_report_move(const void* from, const void* to) {
  (void)from, (void)to;
}
TW_INLINE void tw_allocated(tw_heap* heap, const void* block, size_t bytes) {
  (void)heap, (void)block, (void)bytes;
}
TW_INLINE int tw_skip_allocation(tw_heap* heap, size_t bytes) {
  (void)heap, (void)bytes;
  return 1;
}
TW_INLINE int tw_may_be_sampled(const tw_heap* heap, const void* block) {
  (void)heap, (void)block;
  return 0;
}
TW_INLINE void tw_moved(const tw_heap* heap, const void* from, const void* to) {
  (void)heap, (void)from, (void)to;
}
TW_INLINE void tw_freed(const tw_heap* heap, const void* block) {
  (void)heap, (void)block;
}
TW_API uint64_t tw_lock_wait_begin(const void* lock) {
  (void)lock;
  return 0;
}
TW_API void tw_lock_wait_end(const void* lock, uint64_t wait, int is_acquired) {
  (void)lock, (void)wait, (void)is_acquired;
}
TW_API void tw_lock_release(const void* lock) { (void)lock; }
TW_API tw_status tw_task_resume(const void* task) {
  (void)task;
  return TW_OK;
}
TW_API tw_status tw_task_suspend(const void* task, tw_stack* stack) {
  (void)task, (void)stack;
  return TW_OK;
}
TW_API tw_status tw_task_await(const void* task, const void* other) {
  (void)task, (void)other;
  return TW_OK;
}
TW_API tw_status tw_task_end(const void* task) {
  (void)task;
  return TW_OK;
}
TW_API tw_status tw_sample(const void* ucontext, uint64_t weight_ns) {
  (void)ucontext, (void)weight_ns;
  return TW_OK;
}
TW_API tw_status tw_tick_add(tw_vm* vm, const tw_tick* tick) {
  (void)vm, (void)tick;
  return TW_OK;
}

#endif /* TICKWELL_INTERNAL_DISABLED_H_ */
