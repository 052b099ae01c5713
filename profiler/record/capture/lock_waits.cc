#include "profiler/record/capture/lock_waits.h"

#include <algorithm>
#include <cerrno>

#include "profiler/record/capture/sampler.h"
#include "profiler/record/os/library_scope.h"

namespace tickwell {
namespace {

using preload::LockSlot;

// Of shorter waits, a fair share is sampled with this weight.
constexpr int64_t kShortestLockWaitNs = 100'000;

// An account's low bits count the waiters. The rest hold the sum of the times
// from which they are unpaid, so one addition opens a wait and one closes it.
constexpr int kWaiterBits = 16;
constexpr uint64_t kMostWaiters = (1 << kWaiterBits) - 1;

// A token is a wait's start, and then this bit.
constexpr uint64_t kIsInAccount = 1;

constinit preload::LockSlots lock_slots;
constinit std::atomic<bool> has_had_lock_waits = false;

uint64_t WaiterFrom(int64_t time_ns) {
  return (static_cast<uint64_t>(time_ns) << kWaiterBits) + 1;
}

int64_t SettleAccount(LockSlot& slot, int64_t now_ns) {
  uint64_t account = slot.account;
  uint64_t settled = 0;
  do {
    settled = (account & kMostWaiters) * WaiterFrom(now_ns);
  } while (!slot.account.compare_exchange_weak(account, settled));
  return std::clamp<int64_t>(
      static_cast<int64_t>(settled - account) >> kWaiterBits, 0,
      kMaxTickWeightNs);
}

// Zero if it is no sample.
int64_t WeighLockTime(TickSource source, int64_t ns) {
  ThreadState* thread = CurrentThread();
  if (ns >= kShortestLockWaitNs) return ns;
  if (thread == nullptr) return 0;
  int64_t& unsampled_ns =
      thread->unsampled_lock_ns[Index(source) - Index(TickSource::kLockWait)];
  // Starting anywhere keeps threads that wait little from being missed.
  if (unsampled_ns == 0)
    unsampled_ns = HashValues(NowNs(), source) % kShortestLockWaitNs;
  if ((unsampled_ns += ns) <= kShortestLockWaitNs) return 0;
  unsampled_ns -= kShortestLockWaitNs;
  return kShortestLockWaitNs;
}

void SampleLockTime(const SampleRequest& request) {
  if (request.weight_ns == 0) return;
  const LibraryMark mark;
  const int saved_errno = errno;
  ThreadState* thread = CurrentThread();
  for (const ChannelId id : kChannelIds) {
    Channel& channel = Channel::Of(id);
    if (!channel.takes_locks || !channel.is_on()) continue;
    if (thread == nullptr) {
      channel.Add(Count::kThreadUnknown);
    } else if (request.source <= TickSource::kLockRelease) {
      TakeSampleInCall(*thread, channel, request);
    } else if (!channel.Send(
                   {{.time_ns = NowNs(),
                     .weight_ns = request.weight_ns,
                     .thread = thread->key,
                     .subject = reinterpret_cast<uintptr_t>(request.subject),
                     .source = request.source}})) {
      channel.Add(Count::kRingFull);
    }
  }
  errno = saved_errno;
}

uint64_t BeginLockWait(const void* lock) {
  if (!AreLocksSampled() || LibraryMark::IsEntered()) return 0;
  if (!has_had_lock_waits) has_had_lock_waits = true;
  const int64_t now_ns = NowNs();
  const uint64_t token = static_cast<uint64_t>(now_ns) << 1;
  LockSlot& slot = lock_slots.Of(lock);
  for (uint64_t account = slot.account;;) {
    const uint64_t waiters = account & kMostWaiters;
    const bool is_ours = slot.lock == lock;
    if (waiters == kMostWaiters || (waiters != 0 && !is_ours)) return token;
    if (!is_ours) slot.lock = lock;
    if (slot.account.compare_exchange_strong(
            account, (is_ours ? account : 0) + WaiterFrom(now_ns)))
      return token | kIsInAccount;
  }
}

// Returns what no release will be blamed for.
int64_t LeaveAccount(const preload::LockWait& wait, int64_t now_ns) {
  LockSlot& slot = lock_slots.Of(wait.lock);
  // It has no waiter if this is a child that was forked during the wait.
  for (uint64_t account = slot.account;
       (account & kMostWaiters) != 0 &&
       !slot.account.compare_exchange_weak(account,
                                           account - WaiterFrom(now_ns));) {
  }
  return wait.is_acquired ? SettleAccount(slot, now_ns) : 0;
}

void EndLockWait(const preload::LockWait& wait,
                 const unwind::Registers& caller) {
  if (wait.token == 0) return;
  const int64_t now_ns = NowNs();
  const auto start_ns = static_cast<int64_t>(wait.token >> 1);
  const int64_t waited_ns =
      std::clamp<int64_t>(now_ns - start_ns, 0, kMaxTickWeightNs);
  const bool is_in_account = (wait.token & kIsInAccount) != 0;
  const int64_t unblamed_ns =
      is_in_account ? LeaveAccount(wait, now_ns) : waited_ns;
  const TickSource rest =
      is_in_account && lock_slots.Of(wait.lock).released_ns >= start_ns
          ? TickSource::kLockHandOver
          : TickSource::kLockFoundFree;
  SampleLockTime({.registers = caller,
                  .weight_ns = WeighLockTime(TickSource::kLockWait, waited_ns),
                  .source = TickSource::kLockWait,
                  .wait = wait.is_gil ? Wait::kGil : Wait::kLock});
  SampleLockTime({.weight_ns = WeighLockTime(rest, unblamed_ns),
                  .source = rest,
                  .subject = wait.lock});
}

int64_t TakeLockBlame(const void* lock) {
  LockSlot& slot = lock_slots.Of(lock);
  if (slot.lock != lock || LibraryMark::IsEntered()) return 0;
  const int64_t now_ns = NowNs();
  const bool is_first = slot.released_ns.exchange(now_ns) == 0;
  const int64_t weight_ns =
      WeighLockTime(TickSource::kLockRelease, SettleAccount(slot, now_ns));
  // Hand-overs need a holder to go to, however briefly it has held the lock.
  return std::max<int64_t>(weight_ns, is_first);
}

void BlameLockHolder(const void* lock, int64_t weight_ns,
                     const unwind::Registers& caller,
                     const unwind::Registers* acquirer) {
  SampleLockTime({.registers = caller,
                  .weight_ns = weight_ns,
                  .source = TickSource::kLockRelease,
                  .subject = lock,
                  .acquirer = acquirer});
}

}  // namespace

constinit const preload::LockHooks kLockHooks = {.slots = &lock_slots,
                                                 .begin_wait = BeginLockWait,
                                                 .end_wait = EndLockWait,
                                                 .take_blame = TakeLockBlame,
                                                 .blame = BlameLockHolder};

bool AreLocksSampled() {
  return std::ranges::any_of(kChannelIds, [](ChannelId id) {
    return Channel::Of(id).takes_locks && Channel::Of(id).is_on();
  });
}

void ForgetLockWaitsAfterFork() {
  if (!has_had_lock_waits) return;
  for (LockSlot& slot : lock_slots.slots) {
    if (slot.account != 0) slot.account = 0;
  }
}

}  // namespace tickwell
