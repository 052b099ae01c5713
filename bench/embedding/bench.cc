// What a runtime pays for having Tickwell linked in.
#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

#include "bench/harness/harness.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::bench {
namespace {

double CpuOf(const char* program, const std::string& script) {
  const testing::Outcome outcome = testing::RunProgram({program, script});
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
  return outcome.cpu_seconds;
}

void ReportIdleDuktape() {
  PrintHeading("Duktape, linked and idle, against a build without Tickwell");
  for (const auto& [what, script] :
       {std::pair("calls, built-ins and garbage", "work.js"),
        std::pair("making and dropping functions", "evals.js")}) {
    const std::string path = std::string("bench/embedding/programs/") + script;
    PrintFigure(
        what,
        AsPercentSlower(PairedRatio(
            101, [&] { return CpuOf("runtime/example/duktape/duk", path); },
            [&] { return CpuOf("bench/embedding/unprofiled", path); })),
        "% slower", AtMost(0.5));
  }
  std::vector<double> extra_ms(101);
  for (double& ms : extra_ms) {
    ms = 1000 * (CpuOf("runtime/example/duktape/duk", "/dev/null") -
                 CpuOf("bench/embedding/unprofiled", "/dev/null"));
  }
  PrintFigure("of which, once at the start", Median(extra_ms), "ms");
}

void ReportFibers() {
  PrintHeading("Stacks and VMs");
  constexpr int kFibers = 10'000;
  const tw::Vm vm = tw::CreateVm();
  std::vector<double> costs;
  for (int round = 0; round < 31; ++round) {
    std::vector<tw::Stack> stacks(kFibers);
    costs.push_back(1e9 / kFibers * TimeCpu([&] {
                      for (tw::Stack& stack : stacks)
                        stack = tw::CreateStack(vm.get());
                      stacks.clear();
                    }));
  }
  PrintFigure("a fiber's stack, made and destroyed, among 10,000",
              Median(costs), "ns", AtMost(200));
}

double CostOfEmptyVmsBeside(uint64_t functions) {
  const tw::Profile profile = tw::StartProfile();
  const tw::Vm large = tw::CreateVm();
  for (uint64_t id = 0; id < functions; ++id) {
    const std::string name = fmt::format("f{}", id);
    const tw_function function = {.size = sizeof(function),
                                  .name = name.c_str()};
    const tw_code code = {.size = sizeof(code),
                          .start = (uint64_t{1} << 40) + id * 64,
                          .length = 64,
                          .function = &function};
    tw_function_define(large.get(), id, &function);
    tw_code_add(large.get(), &code);
  }
  tw_drain();
  return TimeCpu([] {
    for (int i = 0; i < 2000; ++i) tw::CreateVm();
    tw_drain();
  });
}

void ReportEmptyVms() {
  PrintFigure("an empty VM beside one of 100,000 functions / alone",
              PairedRatio(
                  11, [] { return CostOfEmptyVmsBeside(100'000); },
                  [] { return CostOfEmptyVmsBeside(0); }),
              "x", AtMost(1.5));
}

double StrippedBytes(const std::string& program) {
  const testing::Scratch scratch;
  const std::string stripped = scratch.Path("stripped");
  testing::RunProgram({"strip", "-o", stripped, program});
  return std::filesystem::file_size(stripped);
}

void ReportSize() {
  PrintHeading("What a static link adds to a program, stripped");
  const double without = StrippedBytes("bench/embedding/disabled_host");
  PrintFigure("recording to a path",
              (StrippedBytes("bench/embedding/path_host") - without) / 1e6,
              "MB", AtMost(1));
  PrintFigure("Duktape's --prof, with the report and the page",
              (StrippedBytes("runtime/example/duktape/duk") -
               StrippedBytes("bench/embedding/unprofiled")) /
                  1e6,
              "MB");
}

}  // namespace
}  // namespace tickwell::bench

int main() {
  using namespace tickwell::bench;
  ReportIdleDuktape();
  ReportFibers();
  ReportEmptyVms();
  ReportSize();
}
