// Wraps pthread's mutexes and read-write locks. A lock is tried first, so only
// a thread that must wait reads a clock. The C library's own calls do not come
// here, so a condition variable's wait is never seen.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include <cerrno>

#include "runtime/include/watch_protocol.h"
#include "runtime/preload/imports.h"

#pragma weak __libc_single_threaded
#pragma weak pthread_mutex_trylock
#pragma weak pthread_rwlock_tryrdlock
#pragma weak pthread_rwlock_trywrlock

namespace tickwell::preload {
namespace {

// Null until a recording has been joined, which only glibc's programs do.
constinit std::atomic<const LockHooks*> lock_hooks = nullptr;
constinit std::atomic<LockSlots*> awaited_locks = nullptr;

// Where a thread last took some of its locks.
struct Acquisition {
  const void* lock;
  unwind::Registers caller;
};
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local Acquisition acquisitions[4] = {};

[[gnu::always_inline]] inline Acquisition& AcquisitionOf(const void* lock) {
  return acquisitions[reinterpret_cast<uintptr_t>(lock) /
                      sizeof(pthread_mutex_t) % std::size(acquisitions)];
}

// Bits of glibc's kind of mutex.
constexpr int kRobustOrWithPriority = 0x70;
constexpr int kSharedByProcesses = 0x80;

template <typename Lock, typename... Arguments>
[[gnu::noinline]] int WaitForLock(int (*take)(Lock*, Arguments...),
                                  unwind::Registers caller, Lock* lock,
                                  Arguments... arguments) {
  const LockHooks& hooks = *lock_hooks;
  const uint64_t token = hooks.begin_wait(lock);
  const int error = take(lock, arguments...);
  hooks.end_wait({lock, token, error == 0 || error == EOWNERDEAD}, caller);
  return error;
}

// `try_lock` returns EBUSY if the thread would have to wait.
template <typename Lock, typename Try, typename... Arguments>
[[gnu::always_inline]] inline int TakeLock(int (*take)(Lock*, Arguments...),
                                           Try try_lock, Lock* lock,
                                           Arguments... arguments) {
  if (lock_hooks.load(std::memory_order_relaxed) == nullptr) [[unlikely]]
    return take(lock, arguments...);
  const unwind::Registers caller = RegistersOfCaller();
  Acquisition& acquisition = AcquisitionOf(lock);
  acquisition.lock = lock;
  acquisition.caller.pc = caller.pc;
  acquisition.caller.sp = caller.sp;
  acquisition.caller.fp = caller.fp;
  const int error = try_lock(lock);
  if (error != EBUSY) [[likely]]
    return error;
  return WaitForLock(take, RegistersOfCaller(), lock, arguments...);
}

template <typename... Arguments>
[[gnu::always_inline]] inline int TakeMutex(int (*take)(pthread_mutex_t*,
                                                        Arguments...),
                                            pthread_mutex_t* mutex,
                                            Arguments... arguments) {
  // glibc takes such a lock without an atomic, and nobody can be holding it.
  if (&__libc_single_threaded != nullptr && __libc_single_threaded != 0 &&
      (mutex->__data.__kind & kSharedByProcesses) == 0) [[unlikely]]
    return take(mutex, arguments...);
  // For some kinds, a try is not quite the same as a lock that need not wait.
  const auto try_lock = [=](pthread_mutex_t*) __attribute__((always_inline)) {
    if ((mutex->__data.__kind & kRobustOrWithPriority) == 0) [[likely]]
      return pthread_mutex_trylock(mutex);
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 0
               ? EBUSY
               : take(mutex, arguments...);
  };
  return TakeLock(take, try_lock, mutex, arguments...);
}

// Only a jump may lead here from the wrapper, so that the caller is the
// program.
template <typename Lock>
[[gnu::noinline, gnu::noclone]] int ReleaseToWaiters(Lock* lock,
                                                     int (*release)(Lock*)) {
  const LockHooks& hooks = *lock_hooks;
  const int64_t weight_ns = hooks.take_blame(lock);
  const int error = release(lock);
  const Acquisition acquisition = AcquisitionOf(lock);
  if (weight_ns != 0)
    hooks.blame(lock, weight_ns, RegistersOfCaller(),
                acquisition.lock == lock ? &acquisition.caller : nullptr);
  return error;
}

template <typename Lock>
[[gnu::always_inline]] inline int ReleaseLock(int (*release)(Lock*),
                                              Lock* lock) {
  LockSlots* awaited = awaited_locks.load(std::memory_order_acquire);
  if (awaited == nullptr || !awaited->MayBeAwaited(lock)) [[likely]]
    return release(lock);
  return ReleaseToWaiters(lock, release);
}

}  // namespace
}  // namespace tickwell::preload

using namespace tickwell::preload;

// Later, a lookup would take the loader's lock and clear the program's dlerror.
[[gnu::constructor]] static void FindNextLocks() {
  if (dlsym == nullptr) return;
  TW_NEXT(pthread_mutex_lock);
  TW_NEXT(pthread_mutex_timedlock);
  TW_NEXT(pthread_mutex_clocklock);
  TW_NEXT(pthread_mutex_unlock);
  TW_NEXT(pthread_rwlock_rdlock);
  TW_NEXT(pthread_rwlock_timedrdlock);
  TW_NEXT(pthread_rwlock_clockrdlock);
  TW_NEXT(pthread_rwlock_wrlock);
  TW_NEXT(pthread_rwlock_timedwrlock);
  TW_NEXT(pthread_rwlock_clockwrlock);
  TW_NEXT(pthread_rwlock_unlock);
  dlerror();  // Another C library may lack some.
}

void tw_private_watch_locks(const LockHooks* hooks) {
  lock_hooks = hooks;
  awaited_locks = hooks->slots;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return TakeMutex(TW_NEXT(pthread_mutex_lock), mutex);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex,
                            const timespec* deadline) noexcept {
  return TakeMutex(TW_NEXT(pthread_mutex_timedlock), mutex, deadline);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                            const timespec* deadline) noexcept {
  return TakeMutex(TW_NEXT(pthread_mutex_clocklock), mutex, clock, deadline);
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  return ReleaseLock(TW_NEXT(pthread_mutex_unlock), mutex);
}

#define TW_WRAP_RWLOCK(kind)                                                \
  int pthread_rwlock_##kind##lock(pthread_rwlock_t* lock) noexcept {        \
    return TakeLock(TW_NEXT(pthread_rwlock_##kind##lock),                   \
                    pthread_rwlock_try##kind##lock, lock);                  \
  }                                                                         \
  int pthread_rwlock_timed##kind##lock(pthread_rwlock_t* lock,              \
                                       const timespec* deadline) noexcept { \
    return TakeLock(TW_NEXT(pthread_rwlock_timed##kind##lock),              \
                    pthread_rwlock_try##kind##lock, lock, deadline);        \
  }                                                                         \
  int pthread_rwlock_clock##kind##lock(pthread_rwlock_t* lock,              \
                                       clockid_t clock,                     \
                                       const timespec* deadline) noexcept { \
    return TakeLock(TW_NEXT(pthread_rwlock_clock##kind##lock),              \
                    pthread_rwlock_try##kind##lock, lock, clock, deadline); \
  }

TW_WRAP_RWLOCK(rd)
TW_WRAP_RWLOCK(wr)

int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return ReleaseLock(TW_NEXT(pthread_rwlock_unlock), lock);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
