// Each runtime's slowdown, beside an empty handler and its usual profilers.
//
//   bench [cpython|luajit|node]

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "bench/runtimes/known_shares.h"
#include "bench/runtimes/slowdown.h"

int main(int argc, char** argv) {
  using namespace tickwell;
  // A worker that has died is reported when it does not answer.
  signal(SIGPIPE, SIG_IGN);
  bool is_known = false;
  try {
    const testing::Scratch scratch;
    for (const bench::Workload& workload : bench::Workloads(scratch)) {
      if (argc > 1 && workload.runtime != argv[1]) continue;
      is_known = true;
      bench::ReportSlowdown(workload, scratch);
      if (!workload.known_shares.empty()) {
        bench::ReportKnownShares(workload.known_shares, scratch);
      }
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
  if (is_known) return 0;
  fmt::print(stderr, "the runtimes are cpython, luajit and node\n");
  return 2;
}
