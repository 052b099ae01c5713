// Each runtime's slowdown, beside an empty handler and its usual profilers.
//
//   bench [cpython|lua|luajit|node]
//   bench gaps [RUNTIME]   only the time taken from the thread

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "bench/runtimes/known_shares.h"
#include "bench/runtimes/slowdown.h"
#include "bench/runtimes/time_taken.h"

int main(int argc, char** argv) {
  using namespace tickwell;
  // A worker that has died is reported when it does not answer.
  signal(SIGPIPE, SIG_IGN);
  const bool only_gaps = argc > 1 && std::string_view(argv[1]) == "gaps";
  const std::string_view only = argc > 1 + only_gaps ? argv[1 + only_gaps] : "";
  if (!only.empty() && only != "cpython" && only != "lua" && only != "luajit" &&
      only != "node") {
    fmt::print(stderr, "the runtimes are cpython, lua, luajit and node\n");
    return 2;
  }
  try {
    const testing::Scratch scratch;
    bench::ReportTimeTaken(only, scratch);
    for (const bench::Workload& workload : bench::Workloads(scratch)) {
      if (only_gaps || (!only.empty() && workload.runtime != only)) continue;
      bench::ReportSlowdown(workload, scratch);
      if (!workload.known_shares.empty()) {
        bench::ReportKnownShares(workload.known_shares, scratch);
      }
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
