// Crashes in the way that its first argument names, with the report installed.
//   victim WAY TICKWELL [FILE]

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>
#include <thread>

#include "tickwell/crash.h"

#define OWN_FRAME [[gnu::noinline]]

namespace {

tw_crash_options options = {.size = sizeof(options)};
const char* file_argument;
int* volatile nowhere = reinterpret_cast<int*>(0x18);
volatile int returns;  // Counting them rules out tail calls.

void Install() {
  if (tw_crash_handler_install(&options) != TW_OK) _exit(90);
}

[[gnu::always_inline]] inline void Store() {
  constexpr int kLine = __LINE__ + 2;
  dprintf(STDOUT_FILENO, "victim.cc:%d", kLine);
  *nowhere = 1;
}

OWN_FRAME void Fault() {
  Store();
  returns = returns + 1;
}

OWN_FRAME void Overflow() {
  volatile int locals[50];
  locals[0] = 1;
  if (returns >= 0) Overflow();
  returns = locals[0];
}

OWN_FRAME void Idle() {
  while (returns >= 0) sleep(100);
}

OWN_FRAME void Spin() {
  while (returns >= 0) {
  }
}

// Returns once the thread has had time to reach `work`.
void StartThread(const char* name, void (*work)(), bool block_signals = false) {
  std::atomic<bool> started = false;
  std::thread([=, &started] {
    prctl(PR_SET_NAME, name);
    sigset_t all;
    sigfillset(&all);
    if (block_signals) pthread_sigmask(SIG_SETMASK, &all, nullptr);
    tw_crash_prepare_thread();
    started = true;
    work();
    returns = returns + 1;
  }).detach();
  while (!started) usleep(100);
}

void FaultAmongThreads() {
  StartThread("idle\x1b[2J", Idle);
  StartThread("masked", Idle, true);
  StartThread("busy", Spin);
  usleep(200'000);
  Fault();
}

void FaultTogether() {
  static pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 8);
  for (int i = 0; i < 8; ++i) {
    StartThread("crasher", [] {
      pthread_barrier_wait(&barrier);
      *nowhere = 1;
    });
  }
  Idle();
}

// glibc aborts inside malloc, with the arena's lock held.
OWN_FRAME void CorruptHeap() {
  char* volatile block = static_cast<char*>(malloc(100'000));
  const size_t size = malloc_usable_size(block);
  for (size_t i = 0; i < size + 64; ++i) {
    static_cast<volatile char*>(block)[i] = '\xff';
  }
  for (int i = 0; i < 100; ++i) block = static_cast<char*>(malloc(100'000));
}

void FaultWithoutDescriptors() {
  StartThread("idle", Idle);
  const rlimit limit = {32, 32};
  setrlimit(RLIMIT_NOFILE, &limit);
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
  Fault();
}

void FaultWithStuckOutput() {
  int ends[2];
  if (pipe2(ends, O_NONBLOCK) != 0) _exit(91);
  while (write(ends[1], "full", 4) > 0) {
  }
  fcntl(ends[1], F_SETFL, 0);
  options.fd = ends[1];
  options.time_limit_ms = 300;
  Install();
  Fault();
}

sigjmp_buf recovery;

void Recover(int, siginfo_t* info, void*) {
  siglongjmp(recovery, info->si_addr == nowhere ? 1 : 2);
}

void FaultAndRecover() {
  static std::atomic<int> progress;
  StartThread("worker", [] {
    for (;; usleep(100)) ++progress;
  });
  const int outcome = sigsetjmp(recovery, 1);
  if (outcome == 0) Fault();
  for (const int seen = progress; progress == seen;) usleep(100);
  _exit(40 + outcome);
}

// A native frame between two script frames, of a VM whose walker may misbehave.
void FaultInScript(tw_walk_result (*walk)(void*, void*, tw_walk*),
                   void (*crash)() = Fault) {
  const tw_vm_options vm_options = {.size = sizeof(vm_options), .walk = walk};
  tw_vm* vm = nullptr;
  tw_vm_create(&vm_options, &vm);
  for (const uint64_t id : {1, 2}) {
    const tw_function function = {.size = sizeof(function),
                                  .name = id == 1 ? "outer" : "inner",
                                  .resource = "app.toy"};
    tw_function_define(vm, id, &function);
  }
  const tw_stack_options stack_options = {.size = sizeof(stack_options),
                                          .context = walk ? vm : nullptr,
                                          .shadow_capacity = 8};
  static tw_stack* stack;
  tw_stack_create(vm, &stack_options, &stack);
  tw_stack_enter(stack);
  tw_push(stack, 1);
  tw_set_line(stack, 7);
  struct Builtin {
    OWN_FRAME static void Call(void (*end)()) {
      tw_push(stack, 2);
      tw_set_line(stack, 21);
      StartThread("crasher", end);
      Idle();
      tw_pop(stack);
    }
  };
  Builtin::Call(crash);
  tw_pop(stack);
}

OWN_FRAME void FaultWhileProfiling() {
  const tw_profile_options profiling = {.size = sizeof(profiling),
                                        .path = file_argument};
  tw_profile* profile = nullptr;
  if (tw_profile_start(&profiling, &profile) != TW_OK) _exit(92);
  while (clock() < CLOCKS_PER_SEC / 10) {
    for (int i = 0; i < 100'000; ++i) returns = returns + 1;
  }
  Fault();
}

struct Way {
  std::string_view name;
  void (*crash)();
};
constexpr Way kWays[] = {
    {"fault", Fault},
    {"threads", FaultAmongThreads},
    {"together", FaultTogether},
    {"heap", [] { FaultInScript(nullptr, CorruptHeap); }},
    {"overflow", Overflow},
    {"thread-overflow", [] { StartThread("deep", Overflow), Idle(); }},
    {"bad-call", [] { reinterpret_cast<void (*)()>(nowhere)(), _exit(93); }},
    {"sent", [] { kill(getpid(), SIGBUS), Idle(); }},
    {"no-descriptors", FaultWithoutDescriptors},
    {"stuck-output", FaultWithStuckOutput},
    {"recover", FaultAndRecover},
    {"recover-unheard",
     [] {
       int ends[2];
       if (pipe(ends) != 0 || close(ends[0]) != 0) _exit(91);
       options.fd = ends[1];
       Install();
       FaultAndRecover();
     }},
    {"profiling", FaultWhileProfiling},
    {"script", [] { FaultInScript(nullptr); }},
    {"faulting-walker",
     [] {
       FaultInScript([](void*, void*, tw_walk*) {
         *nowhere = 1;
         return TW_WALK_DONE;
       });
     }},
    {"hanging-walker",
     [] {
       options.time_limit_ms = 4500;
       Install();
       FaultInScript([](void*, void*, tw_walk*) {
         Idle();
         return TW_WALK_DONE;
       });
     }},
    {"hanging-namer", [] { options.time_limit_ms = 1500, Install(), Fault(); }},
    {"to-file",
     [] {
       options.fd = open(file_argument, O_WRONLY | O_CREAT, 0600);
       Install();
       Fault();
     }},
};

}  // namespace

int main(int, char** arguments) {
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  const std::string_view name = arguments[1];
  options.program = arguments[2];
  options.time_limit_ms = 60'000;
  file_argument = arguments[3];
  if (name == "unprepared") std::thread(Overflow).join();
  if (name.starts_with("recover")) {
    struct sigaction action = {};
    action.sa_sigaction = Recover;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
  }
  mallopt(M_ARENA_MAX, 1);  // One lock for every thread.
  Install();
  for (const Way& way : kWays) {
    if (way.name == name) way.crash();
  }
  return 94;
}
