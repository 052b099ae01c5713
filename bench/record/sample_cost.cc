// A sample's cost is the time that a spinning thread loses to it, seen as gaps
// between its readings of the clock, plus the collector's CPU time.

#include <fmt/core.h>

#include <random>
#include <utility>

#include "bench/harness/handler_tap.h"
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
constexpr int64_t kLongestGapNs = 300'000;  // Any longer, it was descheduled.

constexpr int64_t kTurnNs = 20 * kMillisecondNs;
constexpr int kTurnsEach = 20;

struct Tally {
  int64_t spun_ns = 0;
  int64_t lost_ns = 0;
};
Tally* tally = nullptr;
std::atomic<bool> handler_is_empty = false;
std::atomic<int> signals_taken = 0;

void HandleOrNot(int signal, siginfo_t* info, void* context) {
  if (!handler_is_empty) HandlerTap::CallProfiler(signal, info, context);
  signals_taken.store(signals_taken + 1, std::memory_order_relaxed);
}

// Counts only the gaps that had a signal in them.
void SpinAndWatchForGaps() {
  int seen = signals_taken;
  int64_t last = NowNs();
  bool was_signalled = false;
  for (const int64_t end = last + 300'000; last < end || was_signalled;) {
    const int64_t now = NowNs();
    const int64_t gap = now - std::exchange(last, now);
    // The signal may have come just after the clock was read.
    const int taken = signals_taken;
    const bool is_signalled = std::exchange(seen, taken) != taken;
    if (gap <= kLongestGapNs) {
      tally->spun_ns += gap;
      if (is_signalled || was_signalled) tally->lost_ns += gap;
    }
    was_signalled = is_signalled;
  }
}

int64_t OtherThreadsCpuNs() {
  const int64_t own = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID) - own;
}

void Spin(int64_t duration_ns, Tally& into) {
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
  tally = &into;
  for (const int64_t end = into.spun_ns + duration_ns; into.spun_ns < end;) {
    EnterMaze(paths[random() % paths.size()].data(), kFramesDeep,
              SpinAndWatchForGaps);
  }
}

void CompareWithEmptyHandler(Engine engine) {
  const testing::Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const tw::Profile profile = tw::StartProfile(
      {.path = path.c_str(),
       .flags = TW_PROFILE_FILE_ONLY,
       .engine = engine == Engine::kPerf ? TW_ENGINE_PERF : TW_ENGINE_TIMER});
  const HandlerTap tap(SIGURG, HandleOrNot);
  const double period_us = RealPeriodNs(engine, kMillisecondNs) / 1e3;
  Tally warm_up;  // Past the first touch of each page and address.
  Spin(kSecondNs, warm_up);

  std::vector<double> ratios, empty_us, handler_us, collector_us;
  for (int round = 0; round < kCostRounds; ++round) {
    Tally steady;
    const int64_t others_before = OtherThreadsCpuNs();
    Spin(900 * kMillisecondNs, steady);
    collector_us.push_back(period_us * (OtherThreadsCpuNs() - others_before) /
                           steady.spun_ns);
    // The cost of a signal drifts by more than is being measured, so the two
    // handlers take short turns.
    Tally empty;
    Tally ours;
    for (int turn = 0; turn < kTurnsEach; ++turn) {
      handler_is_empty = true;
      Spin(kTurnNs, empty);
      handler_is_empty = false;
      Spin(kTurnNs, ours);
    }
    empty_us.push_back(period_us * empty.lost_ns / empty.spun_ns);
    handler_us.push_back(period_us * ours.lost_ns / ours.spun_ns -
                         empty_us.back());
    ratios.push_back(1 + (handler_us.back() + collector_us.back()) /
                             empty_us.back());
  }
  PrintFigure(
      fmt::format("{} engine: ours / an empty handler's", EngineName(engine)),
      Median(ratios), "x", AtMost(1.3));
  PrintFigure("  an empty handler", Median(empty_us), "us");
  PrintFigure("  our handler, above that", Median(handler_us), "us");
  PrintFigure("  our recorder", Median(collector_us), "us");
}

}  // namespace

void ReportWholeSampleCost() {
  PrintHeading("Whole cost of a sample, handler and recorder, 50 frames deep");
  CompareWithEmptyHandler(BestEngine());
}

}  // namespace tickwell::bench
