/* A runtime that links the library, for `tickwell record`:  embedder SCENE
 * [FILE] */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tickwell/tickwell.h"

static tw_vm* vm;
static tw_stack* stack;

static void Run(uint64_t id, int ms) {
  tw_push(stack, id);
  for (const clock_t end = clock() + ms * 1000L; clock() < end;) {
    for (int i = 0; i < 300000; ++i) __asm__("");
  }
  tw_pop(stack);
}

static void Define(uint64_t id, const char* name) {
  tw_function_define(vm, id,
                     &(tw_function){.size = sizeof(tw_function), .name = name});
}

/* Here an id points to its name. */
static int Describe(void* user, uint64_t id, const void* note, size_t size,
                    tw_function* function) {
  (void)user, (void)note, (void)size;
  function->name = (const char*)id;
  return 1;
}

static void PrintThreads(void) {
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof(line), status)) {
    if (strncmp(line, "Threads:", 8) == 0) fputs(line, stdout);
  }
  fclose(status);
  fflush(stdout);
}

static void ReuseAnId(void) {
  static char name[16];
  for (int i = 0; i < 2; ++i) {
    snprintf(name, sizeof(name), "%s", i == 0 ? "first" : "second");
    Run((uintptr_t)name, 100);
    tw_function_retire(vm, (uintptr_t)name);
  }
}

int main(int count, char** arguments) {
  const char* scene = count > 1 ? arguments[1] : "";
  const int describes = strcmp(scene, "describe") == 0;
  const tw_vm_options options = {.size = sizeof(options),
                                 .describe = describes ? Describe : NULL};
  if (tw_vm_create(&options, &vm) || tw_stack_create(vm, NULL, &stack) ||
      tw_stack_enter(stack)) {
    return 1;
  }
  Define(1, "defined");
  tw_thread_set_label("tenant", "a");

  if (describes || strcmp(scene, "fork") == 0) {
    const int is_child = fork() == 0;
    if (!is_child) wait(NULL);
    if (is_child) Run(1, 200);
    if (describes) ReuseAnId();
    tw_marker_add("done", NULL, 0);
    PrintThreads();
  } else if (strcmp(scene, "flush") == 0) {
    Run(1, 100);
    const int is_flushed = tw_flush(10000) == TW_OK;
    PrintThreads();
    if (is_flushed) kill(getppid(), SIGKILL);
  } else if (strcmp(scene, "own-profile") == 0) {
    tw_profile* profile = NULL;
    if (tw_profile_start(NULL, &profile)) return 1;
    Run(1, 400);
    return tw_profile_stop(profile) ||
           tw_profile_save(profile, arguments[2], NULL);
  } else if (strcmp(scene, "stalled") == 0) {
    /* More than the ring holds, while the collector is stopped. */
    static char name[4096];
    memset(name, 'x', sizeof(name) - 1);
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < 10000; ++i) Define(1, name);
    Define(1, "late");
    kill(getppid(), SIGCONT);
    tw_flush(10000);
    Define(2, "other");
    Run(1, 100);
  }
  return 0;
}
