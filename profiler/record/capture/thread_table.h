// ThreadTable knows the host's threads, and keeps their clocks and buffers in
// step with what each channel's reader asks for.
//
// Threads: any, except that the perf events must be opened, changed and closed
// by one thread. Only the calls that say so allocate.

#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "profiler/record/capture/thread_state.h"

namespace tickwell {

inline constexpr uint32_t kDefaultOverheadPercent = 10;

struct Sampling {
  std::optional<Engine> engine;  // None if no profile needs a clock.
  int signal = 0;
  ClockPeriods periods;
  uint32_t max_depth = 0;
  uint32_t overhead_percent = 0;

  int64_t period_ns() const {
    return engine == Engine::kPerf ? periods.perf_ns : periods.timer_ns;
  }
  bool operator==(const Sampling&) const = default;
};

// A thread as it was listed. Its state may since have gone to another.
struct ListedThread {
  ThreadKey key;
  const ThreadState* state;
};

class ThreadTable {
 public:
  static ThreadTable& Get();

  // For the calling thread. Null if there are too many.
  ThreadState* Register(unwind::AddressRange native_stack);
  void Unregister(ThreadState& thread);

  // `sampling` may not change its depth until StopSampling. The channel must be
  // open.
  void Configure(ChannelId id, const Sampling& sampling);
  void StopSampling(ChannelId id);

  // These allocate. `ours` are the library's own threads.
  //
  // Starts sampling threads that have not registered, and forgets those that
  // have ended. Returns whether any have come or gone since the last scan.
  bool Scan(std::span<const pid_t> ours);
  // `doubts_main` allows for a main thread that has left by a bare system call.
  bool AnyHostThreadRemains(std::span<const pid_t> ours, bool doubts_main);
  std::vector<ListedThread> List();
  // Changes whenever that list would.
  uint64_t version() const { return version_; }

  // For the host's own profiles; `tickwell record` owns its events.
  void OfferPerf(bool may_open);
  void DropPerf();

  std::mutex& mutex_for_fork() { return mutex_; }
  // Stops all sampling, with the lock still held from before the fork.
  void KeepOnlyThisThreadAfterFork();

 private:
  // Buffers of threads that have ended, since mapping new ones would be most of
  // the cost of a short thread.
  struct Spares {
    std::array<SampleBuffers*, 8> buffers = {};
    size_t count = 0;
  };

  ThreadState* Add(pid_t tid);
  void Arm(ThreadState& thread, ChannelId id);
  void End(ThreadState& thread, const ThreadRecord& record);
  void Recycle(SampleBuffers* buffers, ChannelId id);
  void UnmapSpares(ChannelId id);

  std::mutex mutex_;
  std::array<std::optional<Sampling>, kClockOwners> samplings_;
  std::array<Spares, kClockOwners> spares_;
  uint64_t last_serial_ = 0;
  std::atomic<uint64_t> version_ = 0;
  bool changed_ = false;
  // The kernel lists a thread for a while after it has unregistered.
  std::array<pid_t, 64> last_exited_ = {};
  size_t exit_count_ = 0;
};

}  // namespace tickwell
