/* Programs to look into:  target SCENE [SECONDS]
 * Each prints "ready", and runs for that long or until it is killed. */

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double end;

static double Read(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static int GoesOn(void) { return Read(CLOCK_MONOTONIC) < end; }

#define DEFINE_BURNER(name)                                       \
  __attribute__((noinline)) void name(double seconds) {           \
    const double until = Read(CLOCK_THREAD_CPUTIME_ID) + seconds; \
    while (Read(CLOCK_THREAD_CPUTIME_ID) < until) {               \
      for (int i = 0; i < 200000; ++i) __asm__("# " #name);       \
    }                                                             \
  }
DEFINE_BURNER(half)
DEFINE_BURNER(third)
DEFINE_BURNER(fifth)

void* mix(void* unused) {
  while (GoesOn()) {
    half(0.0155);
    third(0.0093);
    fifth(0.0062);
  }
  return unused;
}

void* nap(void* unused) {
  prctl(PR_SET_NAME, "napper");
  while (GoesOn()) sleep(1);
  return unused;
}

static void Start(void* (*function)(void*), int count) {
  pthread_t thread;
  while (count-- > 0) {
    pthread_create(&thread, NULL, function, NULL);
    pthread_detach(thread);
  }
}

static void Require(int holds, const char* what) {
  if (holds) return;
  perror(what);
  _exit(1);
}

static int pipe_ends[2];
static char block[1 << 20];

static void* Drain(void* unused) {
  char bytes[1 << 14];
  while (read(pipe_ends[0], bytes, sizeof(bytes)) > 0) {
  }
  Require(0, "read");
  return unused;
}

/* Each of these ends early if the thread gets a signal, or is stopped. */
static void MakeFragileCalls(void) {
  int sockets[2];
  const struct timeval moment = {0, 500};
  Require(
      pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0,
      "pipe");
  setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &moment, sizeof(moment));
  const int poller = epoll_create1(0);
  struct epoll_event event;
  Start(Drain, 1);
  while (GoesOn()) {
    half(0.001);
    Require(write(pipe_ends[1], block, sizeof(block)) == sizeof(block),
            "write");
    Require(getrandom(block, sizeof(block), 0) == sizeof(block), "getrandom");
    Require(epoll_wait(poller, &event, 1, 1) == 0, "epoll_wait");
    Require(recv(sockets[0], block, 1, 0) < 0 && errno == EAGAIN, "recv");
  }
}

static void* Briefly(void* unused) {
  third(0.1);
  return unused;
}

static void HaveOffspring(void) {
  while (GoesOn()) {
    if (fork() == 0) {
      fifth(0.1);
      _exit(0);
    }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, Briefly, NULL);
    pthread_join(thread, NULL);
  }
}

int main(int count, char** arguments) {
  const char* scene = arguments[1];
  end = Read(CLOCK_MONOTONIC) + (count > 2 ? atof(arguments[2]) : 100);
  if (strcmp(scene, "mix") == 0) Start(mix, 1);
  if (strcmp(scene, "nap") == 0) Start(nap, 100);
  if (strcmp(scene, "half-asleep") == 0) Start(nap, 1);
  if (strcmp(scene, "secret") == 0) prctl(PR_SET_DUMPABLE, 0);
  if (strcmp(scene, "deaf") == 0)
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(long){-1}, NULL, sizeof(long));
  puts("ready");
  fflush(stdout);
  if (strcmp(scene, "fragile") == 0) MakeFragileCalls();
  if (strcmp(scene, "offspring") == 0) HaveOffspring();
  while (strcmp(scene, "exec") == 0) {
    fifth(0.01);
    if (!GoesOn()) execlp("lua5.4", "lua5.4", "mix.lua", "1.4", NULL);
  }
  while (strcmp(scene, "kernel") == 0 && GoesOn())
    Require(getrandom(block, sizeof(block), 0) > 0, "getrandom");
  mix(NULL);
  return 0;
}
