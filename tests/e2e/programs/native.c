/* Native programs for `tickwell record`:  native SCENE SECONDS */

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds;

static double Spent(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

#define DEFINE_BURNER(name)                                 \
  __attribute__((noinline)) void name(double share) {       \
    const double end = Spent() + share * seconds;           \
    while (Spent() < end) {                                 \
      for (int i = 0; i < 300000; ++i) __asm__("# " #name); \
    }                                                       \
  }
DEFINE_BURNER(half)
DEFINE_BURNER(third)
DEFINE_BURNER(fifth)

/* As known_shares.lua does. */
static void PrintTruth(const char* name, double spent) {
  printf("total %s %f\nself %s %f\n", name, spent, name, spent);
}

__attribute__((noinline)) void descend(int depth) {
  if (depth > 1) {
    descend(depth - 1);
  } else {
    half(0.5);
  }
  __asm__("");
}

static void* Deep(void* unused) {
  descend(200);
  PrintTruth("half", Spent());
  return unused;
}

static void* Shallow(void* unused) {
  third(0.3);
  PrintTruth("third", Spent());
  return unused;
}

static void* Brief(void* unused) {
  fifth(0.002 / seconds);
  return unused;
}

static void Threads(void) {
  sigset_t all;
  sigset_t old;
  sigfillset(&all);
  pthread_t threads[2];
  pthread_sigmask(SIG_BLOCK, &all, &old);
  pthread_create(&threads[0], NULL, Deep, NULL);
  pthread_create(&threads[1], NULL, Shallow, NULL);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
  const double start = Spent();
  fifth(0.2);
  PrintTruth("fifth", Spent() - start);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}

static void BriefThreads(void) {
  for (int i = 0; i < seconds / 0.002; ++i) {
    pthread_t thread;
    pthread_create(&thread, NULL, Brief, NULL);
    pthread_join(thread, NULL);
  }
}

static void ForkAndExec(char** arguments) {
  if (fork() == 0) {
    third(0.3);
    _exit(0);
  }
  wait(NULL);
  fifth(0.2);
  execl(arguments[0], arguments[0], "half", arguments[2], NULL);
}

/* Each fork may meet the collector at any point of its work. */
static void ManyForks(void) {
  alarm(100);
  for (const time_t end = time(NULL) + (time_t)seconds; time(NULL) <= end;) {
    if (fork() == 0) _exit(0);
    wait(NULL);
  }
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const char* scene = arguments[1];
  seconds = atof(arguments[2]);
  if (strcmp(scene, "threads") == 0) Threads();
  if (strcmp(scene, "brief-threads") == 0) BriefThreads();
  if (strcmp(scene, "fork-and-exec") == 0) ForkAndExec(arguments);
  if (strcmp(scene, "many-forks") == 0) ManyForks();
  if (strcmp(scene, "half") == 0) half(0.5);
  if (strcmp(scene, "main-exits-first") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, Shallow, NULL);
    pthread_exit(NULL);
  }
  return 0;
}
