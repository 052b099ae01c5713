// What is hard on the profiles of memory, locks and tasks.

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <shared_mutex>

#include "tests/torture/scenes/scene.h"

namespace tickwell::torture {
namespace {

// Any thread may free what another has left here.
std::atomic<void*> passed_blocks[64];

void* UseEveryAllocator(void* seed_place) {
  uint64_t& seed = *static_cast<uint64_t*>(seed_place);
  for (int i = 0; i < 200; ++i) {
    seed = seed * 6364136223846793005 + 1;
    const size_t bytes = 8 + (seed >> 20) % (i % 50 == 0 ? 900'000 : 3000);
    void* block = i % 2 == 0 ? calloc(1, bytes) : memalign(128, bytes);
    memcpy(block, &seed, sizeof(seed));
    block = realloc(block, 2 * bytes);
    Require(memcmp(block, &seed, sizeof(seed)) == 0 &&
                malloc_usable_size(block) >= 2 * bytes,
            "a block keeps its bytes");
    errno = EDOM;
    free(passed_blocks[seed >> 58].exchange(block));
    Require(errno == EDOM, "free keeps errno");
  }
  constexpr size_t kPart = 1 << 20;
  auto* map =
      static_cast<char*>(mmap(nullptr, 3 * kPart, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Require(
      munmap(map + 1, kPart) != 0 && errno == EINVAL && munmap(map, kPart) == 0,
      "munmap is itself");
  munmap(mremap(map + kPart, 2 * kPart, 4 * kPart, MREMAP_MAYMOVE), 4 * kPart);
  return nullptr;
}

uint64_t HeapRound(uint64_t seed) {
  UseEveryAllocator(&seed);
  pthread_attr_t tiny;
  pthread_attr_init(&tiny);
  pthread_attr_setstacksize(&tiny, PTHREAD_STACK_MIN);
  pthread_t thread;
  Require(pthread_create(&thread, &tiny, UseEveryAllocator, &seed) == 0,
          "a thread starts on the smallest stack");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&tiny);
  return Churn(seed, 300);
}

pthread_mutex_t MakeMutex(int type, int robustness = PTHREAD_MUTEX_STALLED) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &attributes);
  return mutex;
}

void CheckAbandonedMutex() {
  pthread_mutex_t mutex = MakeMutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
  const auto abandon = [](void* held) -> void* {
    pthread_mutex_lock(static_cast<pthread_mutex_t*>(held));
    return nullptr;
  };
  pthread_t owner;
  pthread_create(&owner, nullptr, abandon, &mutex);
  pthread_join(owner, nullptr);
  Require(pthread_mutex_lock(&mutex) == EOWNERDEAD &&
              pthread_mutex_unlock(&mutex) == 0 &&
              pthread_mutex_lock(&mutex) == ENOTRECOVERABLE,
          "a robust mutex tells of its dead owner");
}

uint64_t LocksRound(uint64_t seed) {
  static pthread_mutex_t checked = MakeMutex(PTHREAD_MUTEX_ERRORCHECK);
  static pthread_mutex_t recursive = MakeMutex(PTHREAD_MUTEX_RECURSIVE);
  static std::shared_mutex table;
  static int inside = 0;
  for (int i = 0; i < 50; ++i) {
    pthread_mutex_lock(&checked);
    Require(++inside == 1 && pthread_mutex_lock(&checked) == EDEADLK,
            "a mutex excludes");
    seed = Churn(seed, 10);
    --inside;
    pthread_mutex_unlock(&checked);

    const timespec past = {};
    if (pthread_mutex_timedlock(&recursive, &past) == ETIMEDOUT)
      pthread_mutex_lock(&recursive);
    Require(pthread_mutex_lock(&recursive) == 0, "a recursive mutex nests");
    i % 5 == 0 ? table.lock() : table.lock_shared();
    pthread_mutex_unlock(&recursive);
    Require(pthread_mutex_unlock(&recursive) == 0, "its owner releases it");
    seed = Churn(seed, 10);
    i % 5 == 0 ? table.unlock() : table.unlock_shared();
  }
  CheckAbandonedMutex();
  return seed;
}

// Every thread makes any call about the same few tasks and locks, in any order.
uint64_t TasksRound(uint64_t seed) {
  static const char subjects[8] = {};
  const tw::Vm vm = tw::CreateVm();
  const tw::Stack stack = tw::CreateStack(vm.get());
  tw_stack_enter(stack.get());
  const tw::ScopedFrame frame(stack.get(), 1);
  for (int i = 0; i < 200; ++i) {
    seed = Churn(seed * 6364136223846793005 + 1, 3);
    const void* subject = &subjects[seed >> 40 & 7];
    const uint64_t wait = tw_lock_wait_begin(subject);
    const uint64_t call = seed >> 50 & 3;
    const tw_status status =
        call == 0   ? tw_task_resume(subject)
        : call == 1 ? tw_task_suspend(subject, stack.get())
        : call == 2 ? tw_task_await(subject, &subjects[seed >> 30 & 7])
                    : tw_task_end(subject);
    Require(status == TW_OK, "a task's change is taken");
    tw_lock_wait_end(subject, wait, call != 0);
    tw_lock_release(subject);
  }
  return seed;
}

}  // namespace

std::vector<Scene> ContentionScenes() {
  return {{"heap", HeapRound},
          {"locks", LocksRound},
          {"tasks_wall", TasksRound, [](tw_profile_options& options) {
             options.mode = TW_MODE_WALL;
             options.flags |= TW_PROFILE_TASKS;
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
             // Its calls read the ticks themselves, which must take less than a
             // period each.
             options.frequency_hz = 1'000;
#endif
           }}};
}

}  // namespace tickwell::torture
