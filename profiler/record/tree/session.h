// Session is one profile being recorded. It is given ticks in order, and knows
// nothing of clocks, signals or locks, so tests can script it.
//
// Threads: one at a time.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profiler/record/tree/live_heap.h"
#include "profiler/record/tree/profile_builder.h"
#include "profiler/record/tree/sample_types.h"

namespace tickwell {

struct SessionOptions {
  Recording recording;  // What is known at the start.
  std::string process_name;
  uint64_t pid = 0;
  Modes modes = {.cpu = true};
  TickSource clock = TickSource::kClock;  // Or kManual.
  bool timeline = true;                   // Allocations have none in any case.
  bool keep_samples = true;
  bool logs_updates = false;     // For a live file.
  bool follows_another = false;  // Then it takes ticks from before its start.
  uint32_t max_depth = UINT32_MAX;
  size_t memory_limit_bytes = SIZE_MAX;
};

struct ThreadIdentity {
  uint64_t serial = 0;  // Never reused, unlike the kernel's id.
  uint64_t tid = 0;
  std::string name;
};

class Session {
 public:
  Session(SessionOptions options, CodeRegistry& registry,
          const VmStateNames& vm_states);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // An empty one for the next window, which starts now.
  std::unique_ptr<Session> MakeSuccessor(int64_t now_ns) const;

  // Under a clock that is faster than this profile asked for, a fair share of
  // the ticks is kept.
  void AddTick(const ThreadIdentity& thread, const Tick& tick);
  LiveHeap& heap() { return heap_; }
  // An instant if there is no `start_ns`. Times are on CLOCK_MONOTONIC.
  void AddMarker(const ThreadIdentity& thread, std::string_view name,
                 std::string_view detail, std::optional<int64_t> start_ns,
                 int64_t end_ns);

  void AddDeoptimization(const ThreadIdentity& thread,
                         const CodeEntry& function, const std::string& reason,
                         int64_t time_ns);
  // For the threads that come from now on.
  void NameProcess(const std::string& name) { options_.process_name = name; }
  void Rename(const ThreadIdentity& thread);
  void ForgetThread(uint64_t serial);
  void AddCounts(const Counts& counts) { counts_ += counts; }
  void Warn(const std::string& warning);

  // Brings the profile's description up to date. `cpu_time_ns` is what the host
  // has used since the start.
  void Update(int64_t now_ns, int64_t cpu_time_ns);
  ProfileUpdate TakeUpdate() { return builder_.TakeUpdate(); }

  size_t EstimateBytes() const;
  bool can_shrink() const { return !builder_.is_frozen(); }
  void Shrink();

  Profile Snapshot() const { return builder_.Snapshot(); }
  Profile Finish() && { return std::move(builder_).Finish(); }

  bool is_empty() const { return !has_threads_; }
  const Counts& counts() const { return counts_; }
  const SessionOptions& options() const { return options_; }

 private:
  // A thread is in the profile once for each of these that it has. So rows
  // with a time and rows without one stay apart, and so do their intervals.
  enum class LaneKind : uint8_t { kTime, kTasks, kHeap, kLocks };
  using Lane = ProfileBuilder::Lane;

  struct Track {
    std::array<std::optional<Lane>, Index(LaneKind::kLocks) + 1> lanes;
    int64_t unspent_ns = 0;
    // An unchanged blocked stack becomes one row for many periods.
    std::optional<Sample> blocked;
    uint64_t blocked_serial = 0;
    int64_t blocked_since_ns = 0;
    int64_t blocked_ns = 0;
  };
  struct Holder {
    uint32_t thread;
    Sample sample;
  };

  Track& TrackOf(const ThreadIdentity& thread);
  Lane& LaneOf(Track& track, const ThreadIdentity& thread, LaneKind kind);
  int64_t SinceStart(int64_t time_ns) const;
  // Nothing if the session does not take such ticks.
  std::optional<LaneKind> LaneFor(const TickHeader& tick) const;
  void AddRunning(Track& track, Lane& lane, const Tick& tick);
  void AddBlocked(Track& track, Lane& lane, const Tick& tick);
  void AddHolder(Lane& lane, Tick tick);
  void Log(uint32_t thread, Sample sample, int64_t time_ns,
           const RowWeights& weights);
  void LogBlocked(Track& track);

  SessionOptions options_;
  CodeRegistry& registry_;
  const VmStateNames& vm_state_names_;
  Counts counts_;
  ProfileBuilder builder_;
  SampleTypes types_;
  LiveHeap heap_{builder_, types_};
  Map<uint64_t, std::unique_ptr<Track>, "profile threads"> tracks_;
  Map<uint64_t, Holder, "last holders of locks"> holders_;
  std::vector<std::string> warnings_;
  int64_t sampled_cpu_ns_ = 0;
  bool has_threads_ = false;
};

}  // namespace tickwell
