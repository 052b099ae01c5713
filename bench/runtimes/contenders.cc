#include "bench/runtimes/contenders.h"

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "profiler/base/files.h"
#include "profiler/formats/load.h"

namespace tickwell::bench {
namespace {

Command Joined(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Profile ProfileAt(const std::string& path) {
  Result<Profile> profile = LoadProfile(path);
  if (!profile) throw std::runtime_error(profile.error().message);
  return std::move(*profile);
}

double SamplesIn(const Profile& profile) {
  double count = 0;
  for (const Thread& thread : profile.threads) count += thread.samples.size();
  return count;
}

// Each line of the file ends in a count.
double SumOfCounts(const std::string& path) {
  std::istringstream lines(ReadFile(path).value_or(""));
  double sum = 0;
  for (std::string line; std::getline(lines, line);) {
    sum += std::stod(line.substr(line.rfind(' ') + 1));
  }
  return sum;
}

Workload LuaJit(const char* work, int warm_up_turns,
                const testing::Scratch& scratch) {
  const Command program = {"bench/runtimes/programs/work.lua", work};
  const std::string output = scratch.Path("luajit.txt");
  // With r and m0, each line of its output starts with a count.
  const Contender peer = {
      "luajit -jp=i1", Joined({"luajit", "-jp=i1rm0," + output}, program),
      [output](RunTimes run) {
        std::istringstream lines(ReadFile(output).value_or(""));
        double samples = 0;
        for (std::string line; std::getline(lines, line);) {
          samples += std::atof(line.c_str());
        }
        return samples / run.cpu_seconds;
      }};
  return {"luajit",
          fmt::format("LuaJIT, {}", work),
          Joined({"luajit"}, program),
          warm_up_turns,
          {peer}};
}

Workload Node(const testing::Scratch& scratch) {
  const std::string program = "bench/runtimes/programs/work.js";
  const Contender peer = {
      "node --cpu-prof",
      {"node", "--cpu-prof", "--cpu-prof-dir=" + scratch.folder(),
       "--cpu-prof-name=node.cpuprofile", program},
      [output = scratch.Path("node.cpuprofile")](RunTimes) {
        const Profile profile = ProfileAt(output);
        return 1e9 * SamplesIn(profile) / profile.recording.duration_ns;
      }};
  return {
      "node", "Node", {"node", program},
      15,     {peer}, {"node", "bench/runtimes/programs/known_shares.js", "3"}};
}

Workload CPython(const testing::Scratch& scratch) {
  // Debian's, and not whatever launcher comes first in PATH.
  const Command plain = {"/usr/bin/python3", "bench/runtimes/programs/work.py"};
  const Contender tracer = {
      "cProfile", {plain[0], "-m", "cProfile", "-o", "/dev/null", plain[1]}};
  const std::string output = scratch.Path("py-spy.txt");
  const Contender sampler = {
      "py-spy",
      Joined({"py-spy", "record", "--rate", "1000", "--idle", "--format", "raw",
              "--output", output, "--"},
             plain),
      [output](RunTimes run) { return SumOfCounts(output) / run.wall_seconds; },
      /*is_outside=*/true};
  return {"cpython", "CPython", plain, 2, {tracer, sampler}};
}

}  // namespace

std::vector<Workload> Workloads(const testing::Scratch& scratch) {
  Workload compiled = LuaJit("compiled", 1, scratch);
  compiled.known_shares = {"luajit", "tests/runtime/luajit/known_shares.lua",
                           "3"};
  return {CPython(scratch), compiled, LuaJit("luacheck", 5, scratch),
          Node(scratch)};
}

Contender UnderTickwell(const Command& plain, int rate_hz,
                        const testing::Scratch& scratch) {
  const std::string output = scratch.Path(fmt::format("{}.tw", rate_hz));
  return {fmt::format("tickwell record -F {}", rate_hz),
          Joined({"profiler/cli/tickwell", "record", "-F",
                  std::to_string(rate_hz), "-o", output, "--"},
                 plain),
          [output](RunTimes) {
            const Profile profile = ProfileAt(output);
            return 1e9 * SamplesIn(profile) / profile.recording.cpu_time_ns;
          }};
}

Command WithEmptyHandler(const Command& command, const std::string& setting) {
  return Joined({"env", "EMPTY_HANDLER=" + setting,
                 "LD_PRELOAD=bench/runtimes/empty_handler.so"},
                command);
}

}  // namespace tickwell::bench
