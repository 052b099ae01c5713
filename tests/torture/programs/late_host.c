/* Opens the library when its threads are already inside malloc, and closes it
 * again and again: after a stop, with a tick pending, and while sampling.
 *
 *   late_host ENGINE_NUMBER   exits 42
 */

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tickwell/tickwell.h"

#define FIND(name) ((__typeof__(&(name)))dlsym(library, #name))

static int is_done = 0;

static void* Allocate(void* unused) {
  for (size_t i = 0; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); ++i) {
    void* volatile block = malloc(2000 + i % 5000);
    free(block);
  }
  return unused;
}

static void Spin(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;) {
    for (int i = 0; i < 100000; ++i) __asm__("");
  }
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  alarm(100);
  pthread_t threads[2];
  for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, Allocate, NULL);
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGPROF);
  const tw_profile_options options = {.size = sizeof(options),
                                      .frequency_hz = 10000,
                                      .engine = atoi(arguments[1]),
                                      .signal = SIGPROF};
  static tw_profile* profile = NULL;
  for (int turn = 0; turn < 3; ++turn) {
    void* library = dlopen("runtime/libtickwell.so", RTLD_NOW);
    if (library == NULL) return 3;
    if (FIND(tw_profile_start)(&options, &profile) != TW_OK) return 77;
    if (turn == 1) pthread_sigmask(SIG_BLOCK, &ticks, NULL);
    Spin();
    if (turn != 2) FIND(tw_profile_free)(profile);
    dlclose(library);
    pthread_sigmask(SIG_UNBLOCK, &ticks, NULL);
    Spin();
  }
  __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  return 42;
}
