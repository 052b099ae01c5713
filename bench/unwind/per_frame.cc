#include <signal.h>
#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "bench/unwind/reports.h"
#include "bench/unwind/walkers.h"
#include "bench/unwind/workloads.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell::bench {
namespace {

constexpr int kSamplesPerTurn = 100;
constexpr int kTurns = 11;
constexpr int kHotRepeats = 16;

// What the handler is to do, and what it found.
Walker* current_walker;
bool is_hot;
double ns_per_frame[kSamplesPerTurn];
std::atomic<int> samples_taken;

double NowNs() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<double>(std::chrono::nanoseconds(now).count());
}

void TimeOneSample(int, siginfo_t*, void* raw_context) {
  if (samples_taken == kSamplesPerTurn) return;
  const auto& context = *static_cast<ucontext_t*>(raw_context);
  if (is_hot) current_walker(context);
  NowNs();  // Brings the clock's own code into the cache.
  const double before = NowNs();
  const double start = NowNs();
  int frames = 0;
  for (int i = 0; i < (is_hot ? kHotRepeats : 1); ++i) {
    frames += current_walker(context);
  }
  ns_per_frame[samples_taken++] = (NowNs() - start - (start - before)) / frames;
}

// The median over one turn of ticks at 1,000 Hz.
double RunTurn(Walker* walker, const Workload& work) {
  current_walker = walker;
  samples_taken = 0;
  const itimerval on = {{0, 1000}, {0, 1000}};
  const itimerval off = {};
  setitimer(ITIMER_REAL, &on, nullptr);
  while (samples_taken < kSamplesPerTurn) work();
  setitimer(ITIMER_REAL, &off, nullptr);
  unwind::Maintain();
  return Median({std::begin(ns_per_frame), std::end(ns_per_frame)}).value;
}

struct Peer {
  std::string name;
  Walker* walker;
  double target;
};

void CompareWalkers(const std::string& title, const Workload& work,
                    const std::vector<Peer>& peers) {
  PrintHeading(title);
  std::vector<double> ours;
  for (const Peer& peer : peers) {
    if (peer.walker == nullptr) {
      PrintSkipped(peer.name, "not installed");
      continue;
    }
    const auto run_ours = [&] {
      return ours.emplace_back(RunTurn(WalkWithTickwell, work));
    };
    const auto run_peer = [&] { return RunTurn(peer.walker, work); };
    PrintFigure("times as fast as " + peer.name,
                PairedRatio(kTurns, run_peer, run_ours), "x",
                AtLeast(peer.target));
  }
  PrintFigure("our time per frame", Median(ours), "ns");
}

}  // namespace

void ReportCostPerFrame() {
  struct sigaction action = {};
  action.sa_sigaction = TimeOneSample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  const auto peers = [](double libgcc_target) {
    return std::vector<Peer>{
        {"libunwind's unw_backtrace", LibunwindWalker(), 1.5},
        {"libgcc's _Unwind_Backtrace", WalkWithLibgcc, libgcc_target}};
  };

  const std::string in_handler = "Unwinding in a 1,000 Hz handler: ";
  CompareWalkers(in_handler + "Debian's Lua library", LuaWorkload(), peers(4));
  CompareWalkers(in_handler + "50 functions, 40 shared",
                 MazeWorkload(40, TouchMemory), peers(4));
  CompareWalkers(in_handler + "50 functions, none shared",
                 MazeWorkload(0, TouchMemory), peers(4));
  is_hot = true;
  CompareWalkers("Unwinding one stack again, with hot caches",
                 MazeWorkload(0, TouchMemory), peers(10));
}

}  // namespace tickwell::bench
