// A Worker is a runtime's process that does a few milliseconds of work each
// time that it is asked to. Several can so take turns faster than the machine
// drifts.
//
// Its program reads a line, works, and prints "turn PID". It may add the
// nanoseconds in gaps of its clock, and those that it watched. Failures throw
// std::runtime_error.

#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <vector>

namespace tickwell::bench {

using Command = std::vector<std::string>;

struct TurnCost {
  double cpu_seconds = 0;  // Of the main thread.
  // Also counts the time for which another process held it stopped.
  double held_seconds = 0;
  double share_in_gaps = 0;
};

class Worker {
 public:
  explicit Worker(const Command& command);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The first includes the start of the process.
  TurnCost Turn();

 private:
  std::string program_;
  pid_t child_ = 0;
  pid_t pid_ = 0;  // The runtime's, which a profiler may have started.
  FILE* input_ = nullptr;
  FILE* output_ = nullptr;
};

}  // namespace tickwell::bench
