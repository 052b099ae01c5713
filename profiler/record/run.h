// A Run is a profile that the host has started, from its start on.

#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "profiler/record/capture/thread_table.h"
#include "profiler/record/output/rotation.h"
#include "profiler/record/tree/session.h"

namespace tickwell {

// What never changes once it has started.
struct RunSettings {
  std::string name;
  Sampling sampling;
  Modes modes;
  uint32_t memory_limit_mb = 0;
  uint32_t allocation_interval = 0;  // Zero unless it samples allocations.
  int toggle_signal = 0;
  bool has_tried_perf_under_filter = false;
  bool may_be_recorded = false;  // By `tickwell record` too.
};

struct Run {
  RunSettings settings;
  std::atomic<int64_t> deadline_ns = INT64_MAX;
  // From then on no field changes.
  std::atomic<bool> is_done = true;

  // Under the stream's lock. With a rotation, `session` is the open window, or
  // an empty one between two.
  std::unique_ptr<Session> session;  // Null once it has stopped.
  Profile result;                    // From then on.
  bool is_open = true;
  std::optional<int64_t> cpu_time_at_start_ns;

  // The collector's step uses these without a lock.
  std::optional<Rotation> rotation;
  std::optional<LiveFile> file;
  Status file_status;
  std::unique_ptr<Session> closing;  // While it is being written.
  uint32_t toggles_at_start = 0;
  int64_t window_end_ns = INT64_MAX;
  bool is_on = true;
  bool is_ending = false;

  // Under the control lock: the descriptor in the host's own table, which a new
  // collector's thread takes a copy of.
  std::unique_ptr<LiveFile> host_copy_of_file;

  // In a forked child: the parent's session, and the run abandoned before this.
  std::unique_ptr<Session> abandoned;
  std::shared_ptr<Run> abandoned_earlier;
};

}  // namespace tickwell
