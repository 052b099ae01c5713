// The programs that are measured, and the ways of running each.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/runtimes/worker.h"
#include "tests/support/process.h"

namespace tickwell::bench {

struct RunTimes {
  double cpu_seconds;
  double wall_seconds;
};

struct Contender {
  std::string name;
  Command command;
  // Samples per second in the run that has just ended. Null if it takes none.
  std::function<double(RunTimes)> rate_hz;
  // A profiler in another process costs time by stopping the program.
  bool is_outside = false;
};

struct Workload {
  std::string runtime;  // As typed on the benchmark's command line.
  std::string title;
  Command plain;
  int warm_up_turns;
  std::vector<Contender> peers;
  Command known_shares;  // May be empty.
};

// Their profiles go into `scratch`.
std::vector<Workload> Workloads(const testing::Scratch& scratch);
Contender UnderTickwell(const Command& plain, int rate_hz,
                        const testing::Scratch& scratch);

// See empty_handler.cc for `setting`.
Command WithEmptyHandler(const Command& command, const std::string& setting);

}  // namespace tickwell::bench
