#include "profiler/model/rate_warnings.h"

#include <fmt/core.h>

namespace tickwell {
namespace {

constexpr std::string_view kGapWords = "no sample saw ";
constexpr std::string_view kThrottleWords =
    "the overhead limit lowered the rate";

// Below these, a gap is ordinary sampling error and start-up.
constexpr double kLargeGapNs = 100e6;
constexpr double kLargeGapShare = 0.1;
constexpr double kNotableThrottledShare = 0.02;

double CountOf(const Recording& recording, std::string_view name) {
  for (const Counter& counter : recording.counters) {
    if (counter.name == name) return counter.value;
  }
  return 0;
}

}  // namespace

void UpdateRateWarnings(Recording& recording) {
  const double ticks = CountOf(recording, "ticks");
  double gap_ns = CountOf(recording, "unsampled_cpu_ns");
  for (const Counter& counter : recording.counters) {
    if (counter.name.starts_with(kProcessNotSampledPrefix))
      gap_ns -= counter.value;
  }
  // Other formats bring their warnings without the counters.
  if (recording.cpu_time_ns <= 0) return;
  std::erase_if(recording.warnings, [](const std::string& warning) {
    return warning.starts_with(kGapWords) ||
           warning.starts_with(kThrottleWords);
  });
  if (gap_ns > kLargeGapNs && gap_ns > kLargeGapShare * recording.cpu_time_ns) {
    recording.warnings.push_back(
        fmt::format("{}{:.0f}% of the CPU time; usual causes are very short "
                    "threads and processes, threads that block the signal, and "
                    "work in step "
                    "with the kernel's tick",
                    kGapWords, 100 * gap_ns / recording.cpu_time_ns));
  }
  const double throttled = CountOf(recording, "throttled");
  if (recording.period_ns > 0 && ticks > 0 &&
      throttled > kNotableThrottledShare * ticks) {
    recording.warnings.push_back(
        fmt::format("{} to about {:.0f} Hz", kThrottleWords,
                    1e9 / recording.period_ns * (1 - throttled / ticks)));
  }
}

}  // namespace tickwell
