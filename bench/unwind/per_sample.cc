#include <cstdio>
#include <optional>

#include "bench/harness/harness.h"
#include "bench/unwind/reports.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr int kSampledRuns = 5;

struct SampleCost {
  double handler_us = 0;
  double threads_us = 0;
  double total_us() const { return handler_us + threads_us; }
};

std::optional<SampleCost> MeasureSample(const std::string& profiler,
                                        bool frame_pointers) {
  // On its CPU timer, gperftools would get only the kernel's tick rate.
  testing::RunOptions options = {
      .environment = {"CPUPROFILE_FREQUENCY=1000", "CPUPROFILE_REALTIME=1"}};
  std::string program = "bench/unwind/sampled_program";
  if (frame_pointers) {
    program += "_with_frame_pointers";
    options.environment.emplace_back("TCMALLOC_STACKTRACE_METHOD=generic_fp");
  }
  const testing::Scratch scratch;
  const testing::Outcome run =
      testing::RunProgram({program, profiler, scratch.Path("out")}, options);
  SampleCost cost;
  if (sscanf(run.out.c_str(), "%lf %lf", &cost.handler_us, &cost.threads_us) !=
      2) {
    return {};
  }
  return cost;
}

}  // namespace

void ReportCostPerSample() {
  PrintHeading("Cost of a sample above an empty handler, 50 functions deep");
  std::vector<double> handler, collector, shipped, by_frame_pointer;
  std::vector<double> against_shipped, against_frame_pointer;
  for (int run = 0; run < kSampledRuns; ++run) {
    const auto theirs = MeasureSample("gperftools", false);
    if (!theirs) return PrintSkipped("gperftools", "not installed");
    const SampleCost ours = MeasureSample("tickwell", false).value();
    const SampleCost simpler = MeasureSample("gperftools", true).value();
    handler.push_back(ours.handler_us);
    collector.push_back(ours.threads_us);
    shipped.push_back(theirs->total_us());
    by_frame_pointer.push_back(simpler.total_us());
    against_shipped.push_back(ours.total_us() / theirs->total_us());
    against_frame_pointer.push_back(ours.total_us() / simpler.total_us());
  }
  PrintFigure("ours / gperftools' as shipped", Median(against_shipped), "x",
              AtMost(0.1));
  PrintFigure("ours / gperftools' by frame pointers, on a build with them",
              Median(against_frame_pointer), "x");
  PrintFigure("our handler", Median(handler), "us");
  PrintFigure("our recorder", Median(collector), "us");
  PrintFigure("gperftools as shipped", Median(shipped), "us");
  PrintFigure("gperftools by frame pointers", Median(by_frame_pointer), "us");
}

}  // namespace tickwell::bench
