#include "bench/runtimes/known_shares.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "bench/harness/harness.h"
#include "tests/support/findings.h"

namespace tickwell::bench {

void ReportKnownShares(const Command& program,
                       const testing::Scratch& scratch) {
  constexpr char kFigure[] = "known shares: the largest error";
  const std::string output = scratch.Path("shares.tw");
  Command arguments = {"record", "-o", output, "--"};
  arguments.insert(arguments.end(), program.begin(), program.end());
  const testing::Outcome run = testing::RunTickwell(arguments);
  if (run.exit_code != 0 || run.out.empty()) {
    return PrintSkipped(kFigure, run.err);
  }
  const testing::Findings found = testing::Findings::OfFile(output);
  const double cpu_seconds = found.profile().recording.cpu_time_ns / 1e9;
  std::istringstream truth(run.out);
  std::string function;
  double worst = 0;
  for (double seconds = 0; truth >> function >> seconds;) {
    worst = std::max(worst,
                     std::abs(found.Total(function) - seconds / cpu_seconds));
  }
  PrintFigure(kFigure, 100 * worst, "points", AtMost(2));
}

}  // namespace tickwell::bench
