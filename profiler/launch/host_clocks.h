// HostClocks owns the perf events that tick in one recorded process.

#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "profiler/process/descriptor.h"

namespace tickwell {

class HostClocks {
 public:
  explicit HostClocks(pid_t pid) : pid_(pid) {}

  // Threads go by the ids that the process knows them by, which differ from
  // ours in a PID namespace. Nothing is done for an id that is not one of its
  // own.
  void AddThread(uint64_t own_tid);
  void RemoveThread(uint64_t own_tid) { threads_.erase(own_tid); }
  // Zero if it is not there.
  pid_t FindThread(uint64_t own_tid, pid_t own_pid);

  struct Setting {
    int signal = 0;  // Zero for no events.
    int64_t period_ns = 0;
    int alias = -1;  // See OpenPerfClock.

    bool operator==(const Setting&) const = default;
  };
  // Returns how many threads perf has refused.
  size_t Keep(const Setting& setting, pid_t own_pid);

 private:
  struct Thread {
    bool was_offered = false;
    Descriptor event;
  };

  void ReadThreadIds();

  const pid_t pid_;
  Setting setting_;
  bool has_new_threads_ = false;
  std::map<uint64_t, Thread> threads_;
  std::map<uint64_t, pid_t> tids_by_own_;
  bool tids_are_stale_ = true;
};

}  // namespace tickwell
