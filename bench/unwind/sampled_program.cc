// Runs 50 functions deep under one profiler at 1,000 Hz, and prints what a
// sample cost in microseconds: the time inside the profiler's signal handler,
// and the CPU time of any thread that it runs.
//   sampled_program tickwell|gperftools OUTPUT

#include <dlfcn.h>
#include <signal.h>

#include <atomic>
#include <cstdio>
#include <ctime>
#include <string_view>

#include "bench/harness/handler_tap.h"
#include "bench/unwind/workloads.h"
#include "tickwell/tickwell.h"

namespace {

using tickwell::bench::HandlerTap;

std::atomic<int64_t> handler_ns;
std::atomic<int> handler_calls;

int64_t ReadNs(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void TimeHandler(int signal, siginfo_t* info, void* context) {
  // Longer than this, it was descheduled.
  constexpr int64_t kLongestNs = 900'000;
  ReadNs(CLOCK_MONOTONIC);  // Brings the clock's own code into the cache.
  const int64_t start = ReadNs(CLOCK_MONOTONIC);
  HandlerTap::CallProfiler(signal, info, context);
  const int64_t spent = ReadNs(CLOCK_MONOTONIC) - start;
  if (spent > kLongestNs) return;
  handler_ns += spent;
  ++handler_calls;
}

// These return the profiler's signal, or 0.
int StartTickwell(const char* path) {
  const tw_profile_options options = {.size = sizeof(options), .path = path};
  tw_profile* profile = nullptr;
  return tw_profile_start(&options, &profile) == TW_OK ? SIGURG : 0;
}

int StartGperftools(const char* path) {
  void* library = dlopen("libprofiler.so.0", RTLD_NOW);
  if (library == nullptr) return 0;
  const auto start =
      reinterpret_cast<int (*)(const char*)>(dlsym(library, "ProfilerStart"));
  return start(path) != 0 ? SIGALRM : 0;
}

int64_t OtherThreadsNs() {
  const int64_t own = ReadNs(CLOCK_THREAD_CPUTIME_ID);
  return ReadNs(CLOCK_PROCESS_CPUTIME_ID) - own;
}

}  // namespace

int main(int, char** arguments) {
  const int signal = arguments[1] == std::string_view("tickwell")
                         ? StartTickwell(arguments[2])
                         : StartGperftools(arguments[2]);
  if (signal == 0) return 1;
  const auto work =
      tickwell::bench::MazeWorkload(40, tickwell::bench::TouchMemory);
  const auto work_for = [&](int64_t ns) {
    const int64_t end = ReadNs(CLOCK_MONOTONIC) + ns;
    while (ReadNs(CLOCK_MONOTONIC) < end) work();
  };
  work_for(300'000'000);

  const int64_t others_before = OtherThreadsNs();
  {
    const HandlerTap tap(signal, TimeHandler);
    work_for(1'000'000'000);
  }
  const int64_t others = OtherThreadsNs() - others_before;
  if (handler_calls == 0) return 1;
  const double samples = handler_calls;
  printf("%f %f\n", handler_ns / samples / 1000, others / samples / 1000);
}
