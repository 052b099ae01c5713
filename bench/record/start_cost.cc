// What `tickwell record` adds to short processes and threads.

#include <fmt/core.h>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr int kStartPairs = 9;

// All CPU time, with that of `tickwell` and of writing the profile.
Estimate RecordedOverPlain(const std::vector<std::string>& command) {
  const testing::Scratch scratch;
  std::vector<std::string> words = {"record", "-o", scratch.Path("a.tw"), "--"};
  words.insert(words.end(), command.begin(), command.end());
  return PairedRatio(
      kStartPairs, [&] { return testing::RunTickwell(words).cpu_seconds; },
      [&] { return testing::RunProgram(command).cpu_seconds; });
}

}  // namespace

void ReportStartCost() {
  PrintHeading("Short processes and threads: all CPU time, recorded / plain");
  constexpr char kScript[] =
      "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done";
  PrintFigure("1,000 runs of /bin/true from sh",
              RecordedOverPlain({"sh", "-c", kScript}), "x", AtMost(2));
  PrintFigure("  from bash, which forks before each",
              RecordedOverPlain({"bash", "-c", kScript}), "x", AtMost(2));
  PrintFigure("20,000 threads that do nothing",
              RecordedOverPlain({"bench/record/short_threads", "20000"}), "x",
              AtMost(3));
}

}  // namespace tickwell::bench
