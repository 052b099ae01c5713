// Has each thread sampled from its first instruction, however short its life.

#include <threads.h>

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

namespace tickwell::preload {
namespace {

// Not from malloc, which would give a thread that never allocates an arena.
struct ThreadStart {
  std::atomic<bool> is_used;
  void* routine;
  void* argument;
  size_t stack_bytes;
};
constinit ThreadStart thread_starts[4096] = {};

size_t StackBytesOf(const pthread_attr_t* attributes) {
  size_t bytes = 0;
  pthread_attr_t defaults;
  if (attributes == nullptr) pthread_attr_init(&defaults);
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults,
                            &bytes);
  if (attributes == nullptr) pthread_attr_destroy(&defaults);
  return bytes;
}

// Null if the thread is not to be sampled.
ThreadStart* TakeThreadStart(void* routine, void* argument,
                             const pthread_attr_t* attributes) {
  const Hooks* hooks = TheHooks();
  if (hooks == nullptr || !hooks->is_recorded()) return nullptr;
  for (ThreadStart& start : thread_starts) {
    if (start.is_used || start.is_used.exchange(true)) continue;
    start.routine = routine;
    start.argument = argument;
    start.stack_bytes = StackBytesOf(attributes);
    return &start;
  }
  return nullptr;
}

// It ends in a jump, so no stack shows it.
template <typename Result>
Result RunSampledThread(void* given) {
  auto& start = *static_cast<ThreadStart*>(given);
  const auto routine = reinterpret_cast<Result (*)(void*)>(start.routine);
  void* const argument = start.argument;
  const size_t stack_bytes = start.stack_bytes;
  start.is_used = false;
  TheHooks()->begin_thread(stack_bytes);
  PrepareThreadForCrash();
  return routine(argument);
}

// `create` is given a routine and its argument, and returns zero on success.
template <typename Result, typename Create>
int CreateSampled(Result (*routine)(void*), void* argument,
                  const pthread_attr_t* attributes, Create create) {
  ThreadStart* start =
      TakeThreadStart(reinterpret_cast<void*>(routine), argument, attributes);
  if (start == nullptr) return create(routine, argument);
  const int error = create(RunSampledThread<Result>, start);
  if (error != 0) start->is_used = false;
  return error;
}

}  // namespace
}  // namespace tickwell::preload

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                   void* (*routine)(void*), void* argument) noexcept {
  return tickwell::preload::CreateSampled(
      routine, argument, attributes, [=](auto* first, void* given) {
        return TW_NEXT(pthread_create)(thread, attributes, first, given);
      });
}

int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return tickwell::preload::CreateSampled(
      routine, argument, nullptr, [=](auto* first, void* given) {
        return TW_NEXT(thrd_create)(thread, first, given);
      });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
