// Has each thread sampled from its first instruction, however short its life.

#include <dlfcn.h>
#include <pthread.h>

#include <csignal>
#include <cstdlib>

#include "runtime/preload/next_function.h"
#include "runtime/preload/recording.h"
#include "tickwell/crash.h"
#include "tickwell/tickwell.h"

namespace {

using ThreadRoutine = void* (*)(void*);

struct ThreadStart {
  ThreadRoutine routine;
  void* argument;
};

// A function of its own, so that the caller's last call is a jump at any level
// of optimisation that has them.
[[gnu::noinline]] void JoinRecording() {
  // Thread pools often start their threads with every signal blocked.
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, tickwell::preload::TickSignal());
  pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
  tw_thread_current();
  if (tickwell::preload::ReportsCrashes()) tw_crash_prepare_thread();
}

void* RunSampledThread(void* given) {
  const ThreadStart start = *static_cast<ThreadStart*>(given);
  free(given);
  JoinRecording();
  return start.routine(start.argument);
}

bool IsTickwellsOwn(ThreadRoutine routine) {
  dl_find_object theirs = {};
  dl_find_object ours = {};
  return _dl_find_object(reinterpret_cast<void*>(routine), &theirs) == 0 &&
         _dl_find_object(const_cast<char*>(tw_version()), &ours) == 0 &&
         theirs.dlfo_link_map == ours.dlfo_link_map;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                   ThreadRoutine routine, void* argument) noexcept {
  const auto create = TW_NEXT(pthread_create);
  auto* start = tickwell::preload::TickSignal() == 0 || IsTickwellsOwn(routine)
                    ? nullptr
                    : static_cast<ThreadStart*>(malloc(sizeof(ThreadStart)));
  if (start == nullptr) return create(thread, attributes, routine, argument);
  *start = {routine, argument};
  const int error = create(thread, attributes, RunSampledThread, start);
  if (error != 0) free(start);
  return error;
}
