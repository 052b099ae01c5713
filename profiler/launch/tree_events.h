// TreeEvents has the kernel report on every process that descends from a child
// of the calling thread, from that child's exec on, through perf events that
// they inherit. Nothing is sampled, and no process can opt out.

#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "profiler/process/descriptor.h"

namespace tickwell {

struct TreeEvent {
  enum class Kind { kFork, kExec, kRename, kThreadExit, kLost };

  Kind kind;
  pid_t pid = 0;
  pid_t parent = 0;    // For a fork.
  std::string name;    // For an exec or a rename.
  int64_t cpu_ns = 0;  // What a thread has used on one processor.
  uint64_t time_ns = 0;
};

class TreeEvents {
 public:
  // Null where perf is not allowed.
  static std::unique_ptr<TreeEvents> Open();

  // In order of time.
  std::vector<TreeEvent> Take();
  // Of the living and the dead.
  int64_t TotalCpuNs() const;
  // Each becomes readable when Take is overdue.
  std::vector<int> descriptors() const;

 private:
  struct Source {
    Descriptor fd;
    Mapping<perf_event_mmap_page> ring;
    bool counts_time;
  };

  bool Add(int processor, bool counts_time);

  std::vector<Source> sources_;
  Descriptor anchor_;
};

}  // namespace tickwell
