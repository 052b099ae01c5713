/* An adapter for a runtime that keeps the name of its running script in a
 * global variable. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <tickwell/adapter.h>

static tw_walk_result Walk(void* user, void* context, tw_walk* walk) {
  (void)context;
  uintptr_t name = 0;
  if (!tw_walk_read(walk, (uintptr_t)user, &name, sizeof(name)))
    return TW_WALK_NOT_NOW;
  if (name) tw_walk_frame(walk, name, 0, 0);
  return TW_WALK_DONE;
}

static int Describe(void* user, uint64_t id, const void* note, size_t note_size,
                    tw_function* function) {
  (void)user, (void)note, (void)note_size;
  function->name = (const char*)id;
  return 1;
}

static void List(void* user, tw_vm* vm) {
  const tw_function function = {.size = sizeof(function), .name = "listed"};
  tw_function_define(vm, *(uintptr_t*)user, &function);
}

const char* tw_adapter_attach(const tw_recording* recording) {
  void* running = dlsym(RTLD_DEFAULT, "running_script");
  if (!running) return NULL;
  if (recording->mode == TW_MODE_ALLOC) return "this runtime has no allocator";
  recording->warn("this adapter is a toy");
  const tw_vm_options options = {.size = sizeof(options),
                                 .user = running,
                                 .walk = Walk,
                                 .describe = Describe,
                                 .flags = TW_VM_EVERY_THREAD,
                                 .list = List};
  tw_vm* vm = NULL;
  return tw_vm_create(&options, &vm) ? tw_last_error() : NULL;
}
