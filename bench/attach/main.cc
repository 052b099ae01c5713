// Attaches Tickwell and its peers to the same Python program.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <regex>
#include <sstream>

#include "bench/harness/harness.h"
#include "profiler/base/files.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr int kRuns = 5;
constexpr char kDebians[] = "/usr/bin/python3";
constexpr char kNewest[] = "python3.15";
constexpr char kTickwell[] = "profiler/cli/tickwell";

struct Sampler {
  std::string name;
  std::string program;
  std::string python;
  // For 2 seconds of process $0, into the file $1.
  std::string arguments;
  Target slowdown;
};

std::vector<Sampler> Samplers() {
  const std::string ours = "record -p $0 -o $1.tw --duration 2";
  const std::string spy = "record -p $0 -o $1 -d 2 -r 1000 -f raw";
  const std::string tachyon =
      "-m profiling.sampling attach $0 -o $1 -d 2 -r 1000 --collapsed";
  return {{"tickwell", kTickwell, kDebians, ours, AtMost(10)},
          {"tickwell -F 100", kTickwell, kDebians, ours + " -F 100", AtMost(1)},
          {"tickwell, without perf", "tests/outside/without_perf", kDebians,
           fmt::format("{} {}", kTickwell, ours)},
          {"py-spy", "py-spy", kDebians, spy},
          {"py-spy --nonblocking", "py-spy", kDebians, spy + " --nonblocking"},
          {"py-spy --native", "py-spy", kDebians, spy + " --native"},
          {"Austin", "austin", kDebians, "-p $0 -o $1 -x 2 -i 1000"},
          {"profiling.sampling", kNewest, kNewest, tachyon},
          {"profiling.sampling --blocking", kNewest, kNewest,
           tachyon + " --blocking"}};
}

double MonotonicNs() {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

struct Watched {
  double part = 0;  // Of graph.py's whole, from 0 to 1.
  double own_cpu = 0;
};

// Runs `script` in a shell, with the id of a new graph.py in $0.
Watched Watch(const std::string& python, const char* work,
              const std::string& script, const std::string& output) {
  FILE* lines = popen(
      fmt::format("exec {} bench/attach/graph.py {}", python, work).c_str(),
      "r");
  pid_t pid = 0;
  if (fscanf(lines, "%d", &pid) != 1) throw std::runtime_error("no " + python);
  const double start_ns = MonotonicNs();
  const testing::Outcome run =
      testing::RunProgram({"sh", "-c", script, std::to_string(pid), output});
  kill(pid, SIGKILL);
  double parts = 0;
  double wholes = 0;
  // Every sampler is at work in that span.
  for (double at = 0, part = 0, whole = 0;
       fscanf(lines, "%lf %lf %lf", &at, &part, &whole) == 3;) {
    if (at - start_ns < 0.6e9 || at - start_ns > 1.9e9) continue;
    parts += part;
    wholes += whole;
  }
  pclose(lines);
  if (run.exit_code != 0 && !ReadFile(output))
    throw std::runtime_error(script + ": " + run.err);
  return {parts / wholes, run.cpu_seconds / run.wall_seconds};
}

struct Stacks {
  double in_flurry = 0;
  double impossible = 0;
  double inexact = 0;
};

// Each line has frames from the root, between semicolons, and then a weight.
Stacks Judge(const std::string& folded) {
  const std::map<std::string, std::string> callers = {
      {"rounds", ""},      {"flurry", "rounds"}, {"grind", "rounds"},
      {"red1", "flurry"},  {"red2", "red1"},     {"red3", "red2"},
      {"blue1", "flurry"}, {"blue2", "blue1"},   {"blue3", "blue2"}};
  const std::regex name(R"(\b(rounds|flurry|grind|(red|blue)[123])\b)");
  Stacks sums;
  double all = 0;
  std::istringstream lines(folded);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line[0] == '#') continue;
    const double weight = std::stod(line.substr(line.rfind(' ') + 1));
    std::string caller;
    bool is_possible = true;
    for (std::sregex_iterator frame(line.begin(), line.end(), name), end;
         frame != end; ++frame) {
      is_possible &= callers.at(frame->str()) == caller;
      caller = frame->str();
    }
    if (line.find("[inexact]") != std::string::npos) sums.inexact += weight;
    if (caller.empty()) continue;
    all += weight;
    if (!is_possible) sums.impossible += weight;
    if (line.find("flurry") != std::string::npos) sums.in_flurry += weight;
  }
  return {sums.in_flurry / all, sums.impossible / all,
          sums.inexact / (all + sums.inexact)};
}

void ReportSamplers(std::string_view only) {
  std::vector<Sampler> samplers = Samplers();
  std::erase_if(samplers, [&](const Sampler& sampler) {
    if (!sampler.name.starts_with(only)) return true;
    if (sampler.program.find('/') != std::string::npos ||
        testing::IsInstalled(sampler.program))
      return false;
    PrintSkipped(sampler.name, "it is not installed");
    return true;
  });
  struct Figures {
    std::vector<double> slowdown, own_cpu, error, impossible, kept;
  };
  std::map<std::string, Figures> figures;
  for (int run = 0; run < kRuns; ++run) {
    std::map<std::string, double> lost_alone;
    for (const Sampler& sampler : samplers) {
      const testing::Scratch scratch;
      const std::string output = scratch.Path("stacks");
      const std::string script = sampler.program + " " + sampler.arguments;
      if (!lost_alone.contains(sampler.python)) {
        lost_alone[sampler.python] =
            Watch(sampler.python, "gaps", "sleep 2", output).part;
      }
      const double lost = Watch(sampler.python, "gaps", script, output).part;
      const Watched rounds = Watch(sampler.python, "rounds", script, output);
      testing::RunTickwell(
          {"convert", output + ".tw", "--to", "folded", "-o", output});
      const Stacks stacks = Judge(ReadFile(output).value());
      Figures& row = figures[sampler.name];
      row.slowdown.push_back(
          100 * ((1 - lost_alone[sampler.python]) / (1 - lost) - 1));
      row.own_cpu.push_back(100 * rounds.own_cpu);
      row.error.push_back(100 * (stacks.in_flurry - rounds.part));
      row.impossible.push_back(100 * stacks.impossible);
      row.kept.push_back(100 * (1 - stacks.inexact));
    }
  }
  for (const Sampler& sampler : samplers) {
    const Figures& row = figures[sampler.name];
    const bool is_exact = sampler.program == kTickwell;
    PrintHeading(sampler.name);
    PrintFigure("slowdown", Median(row.slowdown), "%", sampler.slowdown);
    PrintFigure("own CPU, with its start and end", Median(row.own_cpu), "%");
    PrintFigure("error in the short calls' share", Median(row.error), "points");
    PrintFigure("impossible stacks, in the worst run",
                std::ranges::max(row.impossible), "%",
                is_exact ? AtMost(0) : Target());
    if (is_exact)
      PrintFigure("exact samples", Median(row.kept), "%", AtLeast(95));
  }
}

void ReportDump() {
  PrintHeading("dump");
  FILE* lines = popen("echo $$; exec tests/outside/target nap", "r");
  char pid[16] = "";
  if (fscanf(lines, "%15s ready", pid) != 1)
    throw std::runtime_error("no target");
  std::vector<double> times_ms(11);
  for (double& ms : times_ms) {
    const testing::Outcome dump = testing::RunTickwell({"dump", pid});
    if (dump.exit_code != 0) throw std::runtime_error(dump.err);
    ms = 1000 * dump.wall_seconds;
  }
  kill(std::stoi(pid), SIGKILL);
  pclose(lines);
  PrintFigure("100 sleeping threads and a running one", Median(times_ms), "ms",
              AtMost(200));
}

}  // namespace
}  // namespace tickwell::bench

// An argument keeps only the samplers whose names start with it.
int main(int count, char** arguments) try {
  tickwell::bench::ReportSamplers(count > 1 ? arguments[1] : "");
  tickwell::bench::ReportDump();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
