// Session is one profile being recorded. It is given ticks in order, and knows
// nothing of clocks, signals or locks, so tests can script it.
//
// Threads: one at a time.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "profiler/record/call_tree_builder.h"
#include "profiler/record/counters.h"
#include "profiler/record/live_file.h"

namespace tickwell {

struct SessionOptions {
  Recording recording;  // What is known at the start.
  std::string process_name;
  uint64_t pid = 0;
  bool manual = false;  // Takes the runtime's own ticks instead of the clock's.
  bool wall = false;
  bool timeline = true;
  bool keep_samples = true;
};

struct ThreadIdentity {
  uint64_t serial = 0;  // Never reused, unlike the kernel's id.
  uint64_t tid = 0;
  std::string name;
};

// Names by number, which only grow.
using VmStateNames = std::vector<std::string>;

class Session {
 public:
  Session(SessionOptions options, std::optional<LiveFile> file,
          CodeRegistry& registry, const VmStateNames& vm_states);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Under a clock that is faster than this profile asked for, a fair share of
  // the ticks is kept.
  void AddTick(const ThreadIdentity& thread, const Tick& tick);
  // Wall mode. `same_stack` says that the frames are those of the last call.
  void AddBlocked(const ThreadIdentity& thread, const Tick& tick,
                  bool same_stack);
  void AddWaitForCpu(const ThreadIdentity& thread, const TickHeader& tick);

  void Rename(const ThreadIdentity& thread);
  void ForgetThread(uint64_t serial);
  void AddCounts(const Counts& counts) { counts_ += counts; }
  void Warn(const std::string& warning);

  // Brings the profile's description up to date. `cpu_time_ns` is what the host
  // has used since the start.
  void Update(int64_t now_ns, int64_t cpu_time_ns);
  void FlushFile(bool complete);
  Status file_status() const { return file_ ? file_->status() : Status(); }

  Profile Snapshot() const;
  Profile Finish() &&;

  const SessionOptions& options() const { return options_; }

 private:
  struct Track {
    uint32_t index = 0;  // In Profile::threads.
    CallTreeBuilder builder;
    int64_t unspent_ns = 0;
    // An unchanged blocked stack becomes one row for many periods.
    std::optional<Sample> blocked;
    int64_t blocked_ns = 0;
  };

  Track& TrackOf(const ThreadIdentity& thread);
  Sample MakeSample(StackId stack, const TickHeader& tick);
  void Log(const Track& track, const Sample& sample, int64_t weight_ns);
  void LogBlocked(Track& track);
  void AddRateWarnings();

  const SessionOptions options_;
  CodeRegistry& registry_;
  const VmStateNames& vm_state_names_;
  std::optional<LiveFile> file_;
  Profile profile_;  // Without its samples.
  SampleLog samples_;
  Counts counts_;
  FrameResolver resolver_;
  Map<uint64_t, std::unique_ptr<Track>, "profile threads"> tracks_;
  std::vector<StringId> vm_states_;
  std::vector<std::string> warnings_;
  int64_t sampled_cpu_ns_ = 0;
};

}  // namespace tickwell
