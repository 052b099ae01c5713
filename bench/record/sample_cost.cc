// A sample's cost is the time that a spinning thread loses to it, seen as gaps
// between its readings of the clock, plus the collector's CPU time.

#include <fmt/core.h>

#include <random>
#include <utility>

#include "bench/harness/harness.h"
#include "bench/record/empty_handler.h"
#include "bench/record/reports.h"
#include "bench/unwind/maze.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::bench {
namespace {

constexpr int kFramesDeep = 50;
constexpr int kSharedFrames = 25;  // As in real programs, about half.
constexpr int kCostRounds = 9;
constexpr int64_t kShortestGapNs = 1'000;
constexpr int64_t kLongestGapNs = 300'000;  // Any longer, it was descheduled.

int64_t lost_ns = 0;
int64_t spun_ns = 0;

void SpinAndWatchForGaps() {
  int64_t last = NowNs();
  for (const int64_t end = last + 300'000; last < end;) {
    const int64_t now = NowNs();
    const int64_t gap = now - std::exchange(last, now);
    if (gap > kLongestGapNs) continue;
    spun_ns += gap;
    if (gap > kShortestGapNs) lost_ns += gap;
  }
}

int64_t OtherThreadsCpuNs() {
  const int64_t own = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID) - own;
}

// The share of the running time that went to interruptions and other threads.
double MeasureLoss(int64_t duration_ns) {
  static std::mt19937 random(1);
  static const auto paths = [] {
    std::vector<std::vector<uint16_t>> made(256,
                                            std::vector<uint16_t>(kFramesDeep));
    for (auto& path : made) {
      for (int i = 0; i < kFramesDeep; ++i) {
        path[i] = i < kSharedFrames ? i : random() % kMazeFunctions;
      }
    }
    return made;
  }();
  lost_ns = spun_ns = 0;
  const int64_t others_before = OtherThreadsCpuNs();
  while (spun_ns < duration_ns) {
    EnterMaze(paths[random() % paths.size()].data(), kFramesDeep,
              SpinAndWatchForGaps);
  }
  return static_cast<double>(lost_ns + OtherThreadsCpuNs() - others_before) /
         spun_ns;
}

void CompareWithEmptyHandler(Engine engine) {
  const testing::Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const double period_us = RealPeriodNs(engine, kMillisecondNs) / 1e3;
  constexpr int64_t kRunNs = 900 * kMillisecondNs;
  std::vector<double> ratios, ours_us, empty_us;
  for (int round = 0; round < kCostRounds; ++round) {
    const double idle = MeasureLoss(kRunNs / 3);
    {
      const EmptyHandler handler(engine);
      empty_us.push_back((MeasureLoss(kRunNs / 2) - idle) * period_us);
    }
    const tw::Profile profile = tw::StartProfile(
        {.path = path.c_str(),
         .flags = TW_PROFILE_FILE_ONLY,
         .engine = engine == Engine::kPerf ? TW_ENGINE_PERF : TW_ENGINE_TIMER});
    MeasureLoss(kRunNs);  // Past the first touch of each page and address.
    ours_us.push_back((MeasureLoss(kRunNs) - idle) * period_us);
    ratios.push_back(ours_us.back() / empty_us.back());
  }
  PrintFigure(
      fmt::format("{} engine: ours / an empty handler's", EngineName(engine)),
      Median(ratios), "x", AtMost(1.3));
  PrintFigure("  ours", Median(ours_us), "us");
  PrintFigure("  an empty handler's", Median(empty_us), "us");
}

}  // namespace

void ReportWholeSampleCost() {
  PrintHeading("Whole cost of a sample, handler and collector, 50 frames deep");
  CompareWithEmptyHandler(BestEngine());
}

}  // namespace tickwell::bench
