#include "bench/runtimes/slowdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <fstream>
#include <numeric>
#include <random>

#include "bench/harness/harness.h"

namespace tickwell::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kNotFound = 127;
constexpr int kRateHz = 1000;
constexpr int kPairsInOneProcess = 400;
constexpr auto kTimeForGenerations = std::chrono::seconds(22);
constexpr int kRoundsInAGeneration = 12;
constexpr int kWholeCommandPairs = 3;
constexpr int kTurnsInAWholeCommand = 40;

// One recorded process, whose handler is the recorder's and empty by turns.
Estimate OverEmptyHandler(const Workload& workload, const Contender& ours,
                          const testing::Scratch& scratch) {
  const std::string path = scratch.Write("calls_profiler", "\1");
  std::fstream flag(path);
  Worker worker(WithEmptyHandler(ours.command, path));
  for (int i = 0; i < workload.warm_up_turns; ++i) worker.Turn();
  const auto turn = [&](bool calls_profiler) {
    flag.seekp(0).put(static_cast<char>(calls_profiler)).flush();
    return worker.Turn().cpu_seconds;
  };
  return PairedRatio(
      kPairsInOneProcess, [&] { return turn(true); },
      [&] { return turn(false); });
}

testing::Outcome RunWhole(const Command& command) {
  return testing::RunProgram(
      command, {.input = std::string(kTurnsInAWholeCommand, '\n')});
}

// The rate of a sampler in a program that never waits.
double AchievedRate(const Contender& contender) {
  if (!contender.rate_hz) return 0;
  const testing::Outcome run = RunWhole(contender.command);
  return contender.rate_hz({run.cpu_seconds, run.wall_seconds});
}

// Starts a process for each, the plain one first, and gives each one's cost as
// a multiple of the plain one's.
std::vector<double> RunGeneration(const Workload& workload,
                                  const std::vector<Contender>& contenders,
                                  std::mt19937& random) {
  std::deque<Worker> workers;
  for (const Contender& each : contenders) workers.emplace_back(each.command);
  std::vector<size_t> order(workers.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::vector<double>> ratios(workers.size());
  std::vector<TurnCost> costs(workers.size());
  for (int round = -workload.warm_up_turns; round < kRoundsInAGeneration;
       ++round) {
    std::ranges::shuffle(order, random);
    for (const size_t i : order) costs[i] = workers[i].Turn();
    for (size_t i = 0; round >= 0 && i < costs.size(); ++i) {
      ratios[i].push_back(contenders[i].is_outside
                              ? costs[i].held_seconds / costs[0].held_seconds
                              : costs[i].cpu_seconds / costs[0].cpu_seconds);
    }
  }
  std::vector<double> medians(ratios.size());
  std::ranges::transform(ratios, medians.begin(),
                         [](const auto& each) { return Median(each).value; });
  return medians;
}

// Processes differ by luck of layout and of compilation, so there are many.
class Race {
 public:
  Race(const Workload& workload, const std::vector<Contender>& contenders) {
    std::mt19937 random(1);
    const Clock::time_point end = Clock::now() + kTimeForGenerations;
    do {
      generations_.push_back(RunGeneration(workload, contenders, random));
    } while (Clock::now() < end);
  }

  Estimate Slowdown(size_t contender, size_t baseline = 0) const {
    std::vector<double> ratios;
    ratios.reserve(generations_.size());
    for (const std::vector<double>& costs : generations_) {
      ratios.push_back(costs[contender] / costs[baseline]);
    }
    return AsPercentSlower(Median(ratios));
  }

 private:
  std::vector<std::vector<double>> generations_;
};

struct Field {
  // Returns its place.
  size_t Add(Contender contender) {
    rates_hz.push_back(AchievedRate(contender));
    contenders.push_back(std::move(contender));
    return contenders.size() - 1;
  }
  std::string Label(size_t i) const {
    return contenders[i].name +
           (rates_hz[i] == 0 ? ""
                             : fmt::format(" (got {:.0f} Hz)", rates_hz[i]));
  }

  std::vector<Contender> contenders;
  std::vector<double> rates_hz;
};

}  // namespace

void ReportSlowdown(const Workload& workload, const testing::Scratch& scratch) {
  PrintHeading(workload.title + ": slowdown of the main thread");
  if (testing::RunProgram(workload.plain).exit_code != 0) {
    return PrintSkipped("all",
                        "it is not installed, or cannot run the program");
  }
  Field field;
  field.Add({"plain", workload.plain});
  field.Add({"empty handler", WithEmptyHandler(workload.plain, "always")});
  const size_t ours =
      field.Add(UnderTickwell(workload.plain, kRateHz, scratch));
  std::vector<std::pair<size_t, size_t>> duels;
  for (const Contender& peer : workload.peers) {
    if (testing::RunProgram(peer.command).exit_code == kNotFound) {
      PrintSkipped(peer.name, "it is not installed");
      continue;
    }
    const size_t theirs = field.Add(peer);
    if (peer.is_outside) continue;
    const auto rate_hz = static_cast<int>(std::lround(field.rates_hz[theirs]));
    const bool is_slower = rate_hz != 0 && rate_hz < kRateHz * 3 / 4;
    duels.emplace_back(
        is_slower ? field.Add(UnderTickwell(workload.plain, rate_hz, scratch))
                  : ours,
        theirs);
  }

  PrintFigure("tickwell over the empty handler, in one process",
              AsPercentSlower(
                  OverEmptyHandler(workload, field.contenders[ours], scratch)),
              "%", AtMost(1));
  const Race race(workload, field.contenders);
  PrintFigure("  and in two processes", race.Slowdown(ours, 1), "%", AtMost(1));
  for (size_t i = 1; i < field.contenders.size(); ++i) {
    PrintFigure(field.Label(i) + " over plain", race.Slowdown(i), "%");
  }
  for (const auto& [mine, theirs] : duels) {
    PrintFigure(fmt::format("{} over {}", field.contenders[mine].name,
                            field.contenders[theirs].name),
                race.Slowdown(mine, theirs), "%", AtMost(0));
  }
  for (size_t i = ours; i < field.contenders.size(); ++i) {
    const Contender& contender = field.contenders[i];
    PrintFigure("whole command, all CPU time: " + contender.name,
                PairedRatio(
                    kWholeCommandPairs,
                    [&] { return RunWhole(contender.command).cpu_seconds; },
                    [&] { return RunWhole(workload.plain).cpu_seconds; }),
                "x");
  }
}

}  // namespace tickwell::bench
