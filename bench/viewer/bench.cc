// Sets what measure.mjs measures in Chromium beside the page's targets.

#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

// measure.mjs's exit code when Chromium or the npm packages are missing.
constexpr int kToolsMissing = 77;
constexpr int kNoSuchProgram = 127;

// The median of the values on the lines "NAME VALUE".
Estimate Measured(const std::string& output, const std::string& wanted) {
  std::istringstream lines(output);
  std::vector<double> values;
  std::string name;
  for (double value = 0; lines >> name >> value;) {
    if (name == wanted) values.push_back(value);
  }
  return Median(values);
}

int Run() {
  PrintHeading("The HTML page, in headless Chromium");
  const testing::Outcome outcome = testing::RunProgram(
      {"node", "bench/viewer/measure.mjs"},
      {.environment = {"TICKWELL_BUILT=" + testing::AbsolutePath(".")}});
  if (outcome.exit_code == kToolsMissing ||
      outcome.exit_code == kNoSuchProgram) {
    PrintSkipped("all figures",
                 "needs Node.js, Chromium and `npm ci` in profiler/viewer");
    return 0;
  }
  if (outcome.exit_code != 0) {
    std::fputs(outcome.err.c_str(), stderr);
    return 1;
  }
  const auto print = [&](const char* what, const char* name, const char* unit,
                         Target target = {}) {
    PrintFigure(what, Measured(outcome.out, name), unit, target);
  };
  print("1M samples, 200,000 nodes: first drawing", "open", "ms", AtMost(2000));
  print("  speedscope, given at most 60 s", "speedscope", "ms");
  print("  speedscope's time / ours", "ratio", "x", AtLeast(1));
  print("  slowest transform, from key to frame", "transform", "ms",
        AtMost(300));
  print("  inverting", "invert", "ms", AtMost(300));
  print("  size of the file", "size", "MB");
  print("500,000 children: work per scrolled frame", "scroll", "ms",
        AtMost(16.7));
  print("  frames a second while scrolling", "frame-rate", "Hz", AtLeast(50));
  return 0;
}

}  // namespace
}  // namespace tickwell::bench

int main() { return tickwell::bench::Run(); }
