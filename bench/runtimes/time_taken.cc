#include "bench/runtimes/time_taken.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <sstream>

#include "bench/harness/harness.h"
#include "bench/runtimes/contenders.h"

namespace tickwell::bench {
namespace {

// Turns take 40 ms. A thread's timer has slowed down fully after about 2
// seconds.
constexpr int kWarmUpTurns = 60;
constexpr int kBlocks = 15;
constexpr int kTurnsInBlock = 5;

// For each command but the first, and each block of turns: the share of its
// time that it lost, beyond what the first lost.
std::vector<std::vector<double>> SharesTaken(
    const std::vector<Command>& commands) {
  std::deque<Worker> workers(commands.begin(), commands.end());
  for (int turn = 0; turn < kWarmUpTurns; ++turn) {
    for (size_t i = 0; i < workers.size(); ++i) {
      if (i + 1 == workers.size() || turn < 5) workers[i].Turn();
    }
  }
  std::vector<size_t> order(workers.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  std::vector<std::vector<double>> taken(workers.size() - 1);
  for (int block = 0; block < kBlocks; ++block) {
    std::vector<double> lost(workers.size());
    for (int turn = 0; turn < kTurnsInBlock; ++turn) {
      std::ranges::shuffle(order, random);
      for (const size_t i : order)
        lost[i] += workers[i].Turn().share_in_gaps / kTurnsInBlock;
    }
    for (size_t i = 1; i < lost.size(); ++i)
      taken[i - 1].push_back(lost[i] - lost[0]);
  }
  return taken;
}

Estimate Percent(std::vector<double> shares) {
  for (double& share : shares) share *= 100;
  return Median(std::move(shares));
}

Command Recorded(const Command& flags, const Command& plain,
                 const testing::Scratch& scratch) {
  Command command = {"profiler/cli/tickwell", "record", "-o",
                     scratch.Path("gaps.tw")};
  for (const Command& words : {flags, Command{"--"}, plain}) {
    command.insert(command.end(), words.begin(), words.end());
  }
  return command;
}

void ReportOnPerf(const Command& plain, const testing::Scratch& scratch) {
  const auto fast =
      SharesTaken({plain, WithEmptyHandler(plain, "perf"),
                   Recorded({"--engine", "perf"}, plain, scratch)});
  std::vector<double> ratios(fast[0].size());
  std::ranges::transform(fast[1], fast[0], ratios.begin(), std::divides());
  PrintFigure("1,000 Hz: ours / an empty handler's on one perf clock",
              Median(ratios), "x", AtMost(1.2));
  PrintFigure("  ours", Percent(fast[1]), "%");
  PrintFigure("  the empty handler's", Percent(fast[0]), "%");
}

void ReportOnTimer(const Command& plain, const testing::Scratch& scratch) {
  const auto slow = SharesTaken(
      {plain, WithEmptyHandler(plain, "timer"),
       Recorded({"--engine", "timer", "-F", "100"}, plain, scratch)});
  PrintFigure("--engine timer -F 100: ours", Percent(slow[1]), "%",
              AtMost(0.3));
  PrintFigure("  an empty handler's on that timer", Percent(slow[0]), "%");
}

}  // namespace

void ReportTimeTaken(std::string_view only, const testing::Scratch& scratch) {
  const std::string programs = "bench/runtimes/programs/";
  if (const char* others = getenv("MORE_RUNTIMES")) {
    std::istringstream paths(others);
    for (std::string path; paths >> path;) {
      PrintHeading(path);
      ReportOnPerf({path, programs + (path.ends_with("python3") ? "gaps.py"
                                                                : "gaps.lua")},
                   scratch);
    }
    return;
  }
  for (const auto& [runtime, plain] :
       std::initializer_list<std::pair<std::string, Command>>{
           {"lua", {"lua5.4", programs + "gaps.lua"}},
           {"luajit", {"luajit", programs + "gaps.lua"}},
           {"cpython", {"/usr/bin/python3", programs + "gaps.py"}},
           {"node", {"node", programs + "gaps.js"}}}) {
    if (!only.empty() && only != runtime) continue;
    PrintHeading(runtime + ": time taken from a thread 20 calls deep");
    if (testing::RunProgram(Recorded({"--engine", "perf"}, plain, scratch))
            .exit_code != 0) {
      PrintSkipped("all", "it is not installed, or perf is not allowed");
    } else {
      ReportOnPerf(plain, scratch);
      ReportOnTimer(plain, scratch);
    }
  }
}

}  // namespace tickwell::bench
