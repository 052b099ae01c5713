// The wall time of a whole crash of 100 threads, from the fault to the exit.
// This program is also the one that crashes and the namer
// that scans compilation units one by one.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <latch>
#include <string>
#include <thread>

#include "bench/harness/harness.h"
#include "bench/unwind/workloads.h"
#include "profiler/base/files.h"
#include "profiler/crash/named_report.h"
#include "tests/support/process.h"
#include "tickwell/crash.h"

namespace tickwell::bench {
namespace {

constexpr int kThreads = 100;
constexpr int kRuns = 7;

double WallSeconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(now).count();
}

std::latch threads_in_place(kThreads - 1);

// Prints the time just before the fault.
void CrashWithThreads(const char* namer) {
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  const tw_crash_options options = {.size = sizeof(options), .program = namer};
  if (tw_crash_handler_install(&options) != TW_OK) return;
  const auto wait_for_ever = [] {
    threads_in_place.count_down();
    for (;;) sleep(100);
  };
  for (int seed = 1; seed < kThreads; ++seed) {
    std::thread(MazeWorkload(0, wait_for_ever, seed)).detach();
  }
  threads_in_place.wait();
  WriteAll(STDOUT_FILENO, fmt::format("{:.6f}", WallSeconds()));
  static int* volatile nowhere = nullptr;
  *nowhere = 1;
}

void NameByLinearScan() {
  crash::NameFrames(ReadFile("-").value(), {.force_linear_scan = true},
                    [](std::string_view line) {
                      WriteAll(STDOUT_FILENO, std::string(line) + '\n');
                    });
}

double TimeCrashMs(const std::string& self, const std::string& namer) {
  const testing::Outcome crash = testing::RunProgram({self, "crash", namer});
  const double end = WallSeconds();
  int named_stacks = 0;
  for (size_t at = 0;
       (at = crash.err.find(" EnterMaze (", at)) != crash.err.npos; ++at) {
    ++named_stacks;
  }
  if (named_stacks != kThreads - 1) {
    fmt::print(stderr, "the report is incomplete:\n{}", crash.err);
    std::exit(1);
  }
  return (end - std::stod(crash.out)) * 1000;
}

void ReportCrashTimes(const std::string& self) {
  PrintHeading("A crash report of 100 threads, 50 functions deep, with names");
  std::vector<double> indexed;
  std::vector<double> scanned;
  const Estimate ratio = PairedRatio(
      kRuns, [&] { return scanned.emplace_back(TimeCrashMs(self, self)); },
      [&] {
        return indexed.emplace_back(TimeCrashMs(self, "profiler/cli/tickwell"));
      });
  PrintFigure("with the address index", Median(indexed), "ms", AtMost(1000));
  PrintFigure("with the linear scan", Median(scanned), "ms");
  PrintFigure("linear scan / index", ratio, "x");
}

}  // namespace
}  // namespace tickwell::bench

int main(int count, char** arguments) {
  if (count == 1) {
    tickwell::bench::ReportCrashTimes(arguments[0]);
  } else if (arguments[1] == std::string_view("symbolize-crash")) {
    tickwell::bench::NameByLinearScan();
  } else {
    tickwell::bench::CrashWithThreads(arguments[2]);
  }
}
