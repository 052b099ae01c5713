/* Programs that a profiler could harm or miss:  hard_host SCENE [WORD...]
 * Each exits 0 if all was as it would be without the profiler. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0   \
               : (fprintf(stderr, "not so: %s (%m)\n", #condition), _exit(1)))
#define ON_CALL(name, action)                            \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, action)
#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)

static char** words;
static volatile sig_atomic_t signals_seen;

static double SpentMs(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

__attribute__((noinline)) void work(double ms) {
  for (ms += SpentMs(); SpentMs() < ms;) {
    for (int i = 0; i < 300000; ++i) __asm__("");
  }
}

static void CountSignal(int signal) {
  (void)signal;
  signals_seen = signals_seen + 1;
}

static int CountEntries(const char* folder) {
  DIR* entries = opendir(folder);
  int count = -2;
  while (readdir(entries) != NULL) ++count;
  closedir(entries);
  return count;
}

/* The start of the first mapping with that in its name, or null. */
static char* FindMapping(const char* name) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char* start = NULL;
  for (char line[4096]; start == NULL && fgets(line, sizeof(line), maps);) {
    if (strstr(line, name) != NULL) start = (char*)strtoull(line, NULL, 16);
  }
  fclose(maps);
  return start;
}

static void AwaitChild(void) {
  int status = -1;
  REQUIRE(wait(&status) > 0 && status == 0);
}

static void InstallFilter(struct sock_filter* steps, size_t bytes,
                          int by_prctl) {
  const struct sock_fprog program = {bytes / sizeof(*steps), steps};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE((by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)
                    : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                              SECCOMP_FILTER_FLAG_TSYNC, &program)) == 0);
}

static void Work(void) { work(atof(words[0])); }

static void Inventory(void) {
  work(50);
  printf("%d threads, %d descriptors, global %d, libz %d, libm %d\n",
         CountEntries("/proc/self/task"), CountEntries("/proc/self/fd"),
         dlsym(RTLD_DEFAULT, "tw_version") != NULL,
         FindMapping("/libz.") != NULL, FindMapping("/libm.") != NULL);
}

static void Waits(void) {
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &none);
  const struct timespec pause = {0, 1000000};
  struct epoll_event event;
  struct signalfd_siginfo info;
  const int poller = epoll_create1(0);
  const int queue = signalfd(-1, &all, SFD_NONBLOCK);
  work(30);
  REQUIRE(ppoll(NULL, 0, &pause, &none) == 0);
  REQUIRE(pselect(0, NULL, NULL, NULL, &pause, &none) == 0);
  REQUIRE(epoll_pwait(poller, &event, 1, 1, &none) == 0);
  REQUIRE(read(queue, &info, sizeof(info)) < 0);
  signal(SIGALRM, CountSignal);
  ualarm(20000, 0);
  sigsuspend(&none);
  REQUIRE(signals_seen == 1);
  REQUIRE(sigtimedwait(&all, NULL, &pause) < 0);
  work(30);
  ualarm(20000, 0);
  int taken = 0;
  REQUIRE(sigwait(&all, &taken) == 0 && taken == SIGALRM);
  kill(getpid(), SIGURG);
  REQUIRE(sigwaitinfo(&all, NULL) == SIGURG);
}

static void OwnUrgentSignal(void) {
  work(50);
  for (int number = 1; number < 32; ++number) signal(number, SIG_DFL);
  REQUIRE(signal(SIGURG, CountSignal) == SIG_DFL);
  work(250);
  REQUIRE(signals_seen == 0);
  for (int i = 0; i < 20000; ++i) raise(SIGURG);
  REQUIRE(signals_seen == 20000 && signal(SIGURG, SIG_DFL) == CountSignal);
}

static void SmallAlternateStack(void) {
  char* pages =
      mmap(NULL, 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(pages + 32768, 4096, PROT_READ | PROT_WRITE) == 0);
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = pages + 32768, .ss_size = 2048},
                      NULL) == 0);
  work(200);
}

static void DeadlyFilter(void) {
  work(100);
  struct sock_filter steps[] = {
      LOAD_CALL, ON_CALL(exit_group, SECCOMP_RET_ALLOW),
      ON_CALL(clock_gettime, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  InstallFilter(steps, sizeof(steps), words[0] != NULL);
  work(100);
}

/* Runs the rest of its words under a filter. */
static void Sandbox(void) {
  const int kills_sockets = strcmp(words[0], "no-sockets") == 0;
  struct sock_filter steps[] = {
      LOAD_CALL,
      ON_CALL(socket,
              kills_sockets ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW),
      ON_CALL(perf_event_open, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  InstallFilter(steps, sizeof(steps), 1);
  REQUIRE(execvp(words[1], words + 1) == 0);
}

static void ForkAndCount(int signal) {
  if (fork() == 0) _exit(0);
  AwaitChild();
  CountSignal(signal);
  ualarm(1000, 0);
}

static void ForkInHandler(void) {
  sigaction(
      SIGALRM,
      &(struct sigaction){.sa_handler = ForkAndCount, .sa_flags = SA_RESTART},
      NULL);
  ualarm(1000, 0);
  while (signals_seen < 50) {
    void* volatile block = malloc(5000);
    free(block);
  }
}

static void RawExit(void) { syscall(SYS_exit, 0); }

static int WorkInThread(void* unused) {
  (void)unused;
  work(200);
  return 7;
}

static void StandardThread(void) {
  thrd_t thread;
  int result = 0;
  REQUIRE(thrd_create(&thread, WorkInThread, NULL) == thrd_success);
  REQUIRE(thrd_join(thread, &result) == thrd_success && result == 7);
}

static void* Idle(void* unused) {
  pause();
  return unused;
}

static void ManyThreads(void) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 65536);
  for (int i = 0; i < 300; ++i) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &small, Idle, NULL) == 0);
  }
}

static void Killed(void) {
  const double start_ms = SpentMs();
  work(200);
  printf("%f\n", SpentMs() - start_ms);
  fflush(stdout);
  raise(SIGKILL);
}

static void Worker(void) {
  if (fork() == 0) {
    REQUIRE(chroot(words[0]) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    work(300);
    raise(SIGKILL);
  }
  wait(NULL);
}

static void Daemon(void) {
  REQUIRE(daemon(1, 0) == 0);
  work(400);
}

static void LargeForks(void) {
  REQUIRE(mmap(NULL, 100 << 20, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
               0) != MAP_FAILED);
  while (SpentMs() < 250) {
    if (fork() == 0) _exit(0);
    AwaitChild();
  }
}

static void RemovedLibrary(void) {
  void* library = dlopen(words[0], RTLD_NOW);
  REQUIRE(library != NULL);
  ((void (*)(double))dlsym(library, "work"))(200);
  REQUIRE(dlclose(library) == 0 && unlink(words[0]) == 0);
}

static void CountTerminations(void) {
  signal(SIGTERM, CountSignal);
  const pid_t recorder = getppid();
  /* Signals from the command itself are not sent back to it. */
  if (fork() == 0) {
    signal(SIGTERM, SIG_IGN);
    _exit(kill(strcmp(words[0], "group") == 0 ? 0 : recorder, SIGTERM) != 0);
  }
  for (int i = 0; i < 1000 && signals_seen == 0; ++i) usleep(5000);
  for (int i = 0; i < 10; ++i) usleep(10000);
  printf("%d\n", signals_seen);
}

static void SharedMemory(void) {
  REQUIRE(mprotect(FindMapping("tickwell-board"), 4096,
                   PROT_READ | PROT_WRITE) != 0);
  /* As a sandbox does it, with none of the C library's handlers. */
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
    _exit(FindMapping("tickwell-stream") != NULL);
  AwaitChild();
}

static void Scribble(void) {
  srand(atoi(words[0]));
  char* stream = FindMapping("tickwell-stream");
  for (int round = 0; round < 40; ++round) {
    work(2);
    for (int i = 0; i < 100; ++i) stream[384 + rand() % 16384] = (char)rand();
    if (round > 30) stream[rand() % 384] = (char)rand();
  }
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*play)(void);
  } kScenes[] = {{"work", Work},
                 {"inventory", Inventory},
                 {"waits", Waits},
                 {"own-urgent-signal", OwnUrgentSignal},
                 {"small-alternate-stack", SmallAlternateStack},
                 {"deadly-filter", DeadlyFilter},
                 {"sandbox", Sandbox},
                 {"fork-in-handler", ForkInHandler},
                 {"raw-exit", RawExit},
                 {"standard-thread", StandardThread},
                 {"many-threads", ManyThreads},
                 {"killed", Killed},
                 {"worker", Worker},
                 {"daemon", Daemon},
                 {"large-forks", LargeForks},
                 {"removed-library", RemovedLibrary},
                 {"count-terminations", CountTerminations},
                 {"shared-memory", SharedMemory},
                 {"scribble", Scribble}};
  words = arguments + 2;
  for (size_t i = 0; count > 1 && i < sizeof(kScenes) / sizeof(*kScenes); ++i) {
    if (strcmp(arguments[1], kScenes[i].name) != 0) continue;
    kScenes[i].play();
    return 0;
  }
  return 2;
}
