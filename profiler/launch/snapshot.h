// What each thread of a running process is doing now.
#pragma once

#include <sys/types.h>

#include <functional>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

struct Snapshot {
  struct ThreadRow {
    pid_t tid = 0;
    std::string name;
    std::string
        state;  // "running", "sleeping", "uninterruptible" or "stopped".
    // In `profile`. None if the thread could not be read in time.
    std::optional<StackId> stack;
    std::string vm_state;
    std::string_view wait;  // A WaitKind::state, if the cause is known.
  };

  pid_t pid = 0;
  std::string command;
  std::vector<ThreadRow> threads;
  Profile profile;  // Its frames have their names.
};

// `shape` may change the profile's stacks, and must keep each thread's sample.
Result<Snapshot> TakeSnapshot(pid_t pid,
                              const std::function<void(Profile&)>& shape);

}  // namespace tickwell
