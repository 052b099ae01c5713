// What the profiles of memory, locks and waiting cost.

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "profiler/base/files.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

// A process's layout in memory changes its speed, so many are started.
constexpr int kProcesses = 12;
constexpr int kRoundsEach = 9;

std::string Recording(const char* flags) {
  return fmt::format("profiler/cli/tickwell record -o $OUT.tw {} --", flags);
}

// A program that prints what each round cost. $OUT names a scratch file.
class Rounds {
 public:
  explicit Rounds(const std::string& command) {
    const std::string fifo = scratch_.Path("rounds");
    mkfifo(fifo.c_str(), 0600);
    figures_ = popen(fmt::format("OUT={}; exec {} <{} 2>/dev/null",
                                 scratch_.Path("out"), command, fifo)
                         .c_str(),
                     "re");
    requests_ = fopen(fifo.c_str(), "we");
    Run();
  }
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  ~Rounds() {
    fclose(requests_);
    while (fgetc(figures_) != EOF) {
    }
    pclose(figures_);
  }

  double Run() {
    fputc('\n', requests_);
    fflush(requests_);
    // A peer may print lines of its own.
    for (char line[256]; fgets(line, sizeof(line), figures_) != nullptr;) {
      if (line[0] >= '0' && line[0] <= '9') return atof(line);
    }
    throw std::runtime_error("a program ended early");
  }

 private:
  testing::Scratch scratch_;
  FILE* figures_;
  FILE* requests_;
};

// The median of compare(profiled, alone) over rounds that take turns.
template <typename Compare>
Estimate Compared(const std::string& alone, const std::string& profiled,
                  int processes, Compare compare) {
  std::vector<double> medians;
  for (int process = 0; process < processes; ++process) {
    Rounds plain(alone);
    Rounds watched(profiled);
    std::vector<double> values(kRoundsEach);
    for (double& value : values) {
      const double before = plain.Run();
      const double during = watched.Run();
      value = compare(during, (before + plain.Run()) / 2);
    }
    medians.push_back(Median(values).value);
  }
  return Median(medians);
}

double PercentSlower(double profiled, double alone) {
  return 100 * (profiled / alone - 1);
}

void ReportSlowdown(const char* what, const std::string& program,
                    const std::string& prefix = "") {
  PrintFigure(what,
              Compared(prefix + program,
                       prefix + Recording("--mode alloc") + " " + program,
                       kProcesses, PercentSlower),
              "%", AtMost(5));
}

void ReportPeer(const char* what, const char* tool, const std::string& alone,
                const std::string& profiled) {
  if (!testing::IsInstalled(tool))
    return PrintSkipped(what, "it is not installed");
  PrintFigure(what, Compared(alone, profiled, 2, PercentSlower), "%");
}

void ReportAllocations() {
  const std::string native = "bench/modes/index";
  PrintHeading("Slowdown of a C++ loop that only allocates");
  ReportSlowdown("tickwell --mode alloc", native);
  ReportSlowdown("the same, on jemalloc", native,
                 "env LD_PRELOAD=libjemalloc.so.2 ");
  ReportPeer("heaptrack --raw", "heaptrack", native,
             "heaptrack --raw -o $OUT " + native);

  for (const auto& [heading, name] :
       {std::pair("a Python loop that only allocates", "index"),
        {"Python's parser and ast.dump", "parse"}}) {
    const std::string script = fmt::format(" bench/modes/programs/{}.py", name);
    PrintHeading(fmt::format("Slowdown of {}", heading));
    ReportSlowdown("tickwell --mode alloc", "/usr/bin/python3" + script);
    // memray runs the script in the Python that it is installed in.
    const std::string beside_memray =
        "$(dirname $(command -v memray))/python3" + script;
    if (testing::IsInstalled("memray"))
      ReportSlowdown("the same, on memray's Python", beside_memray);
    ReportPeer(
        "memray, objects too", "memray", beside_memray,
        "memray run -q --aggregate --trace-python-allocators -o $OUT" + script);
    ReportPeer("memray, arenas only", "memray", beside_memray,
               "memray run -q --aggregate -o $OUT" + script);
  }
}

void ReportLocks() {
  PrintHeading("Added to an uncontended lock and unlock by --mode lock");
  for (const auto& [what, argument] :
       {std::pair("with several threads", " threads"),
        {"with one thread", ""}}) {
    const std::string program =
        std::string("bench/modes/uncontended") + argument;
    PrintFigure(what,
                Compared(program, Recording("--mode lock") + " " + program,
                         kProcesses, std::minus()),
                "ns", AtMost(5));
  }
}

// Of the process and all below it.
double CpuSecondsOfTree(const std::string& pid) {
  double seconds = 0;
  for (const auto& thread :
       std::filesystem::directory_iterator("/proc/" + pid + "/task")) {
    seconds += std::stod(ReadFile(thread.path() / "schedstat").value()) / 1e9;
    std::istringstream children(ReadFile(thread.path() / "children").value());
    for (std::string child; children >> child;)
      seconds += CpuSecondsOfTree(child);
  }
  return seconds;
}

// The recorder's and the program's together, once the threads have started.
double PercentOfCoreWhileIdle(const std::string& recorder) {
  const testing::Scratch scratch;
  FILE* input =
      popen(fmt::format("OUT={0}; echo $$ >$OUT; exec {1} tests/modes/waiting "
                        "input 500 >/dev/null 2>&1",
                        scratch.Path("out"), recorder)
                .c_str(),
            "we");
  usleep(1'500'000);
  const std::string pid =
      std::to_string(std::stoi(ReadFile(scratch.Path("out")).value()));
  const auto start = std::chrono::steady_clock::now();
  const double before = CpuSecondsOfTree(pid);
  sleep(4);
  const double used = CpuSecondsOfTree(pid) - before;
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  if (pclose(input) != 0) throw std::runtime_error(recorder + " failed");
  return 100 * used / elapsed.count();
}

void ReportIdleThreads() {
  PrintHeading("Wall mode on 500 idle threads, as a share of one core");
  const std::string wall = Recording("--mode wall");
  std::vector<std::pair<const char*, std::string>> recorders = {
      {"record", wall},
      {"record --engine outside", Recording("--mode wall --engine outside")}};
  // Root without that right leaves the reading to a thread in the program.
  if (geteuid() == 0)
    recorders.emplace_back("record, as in a container",
                           "setpriv --bounding-set -sys_ptrace " + wall);
  for (const auto& [what, recorder] : recorders) {
    std::vector<double> shares(3);
    for (double& share : shares) share = PercentOfCoreWhileIdle(recorder);
    PrintFigure(what, Median(shares), "%", AtMost(2));
  }
}

}  // namespace
}  // namespace tickwell::bench

// An argument keeps only one part: alloc, lock or wall.
int main(int count, char** arguments) try {
  using namespace tickwell::bench;
  const std::string_view only = count > 1 ? arguments[1] : "";
  if (only.empty() || only == "alloc") ReportAllocations();
  if (only.empty() || only == "lock") ReportLocks();
  if (only.empty() || only == "wall") ReportIdleThreads();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
