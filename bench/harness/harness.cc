#include "bench/harness/harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string>

namespace tickwell::bench {

double ThreadCpuSeconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

double TimeCpu(const std::function<void()>& work) {
  const double start = ThreadCpuSeconds();
  work();
  return ThreadCpuSeconds() - start;
}

Estimate Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const size_t n = values.size();
  // The median's rank is binomial, with a deviation of sqrt(n) / 2.
  const auto low =
      static_cast<size_t>(std::max(0.0, (n - 1.96 * std::sqrt(n)) / 2 - 0.5));
  return {.value = (values[(n - 1) / 2] + values[n / 2]) / 2,
          .low = values[low],
          .high = values[n - 1 - low]};
}

Estimate PairedRatio(int pairs, const std::function<double()>& numerator,
                     const std::function<double()>& denominator) {
  std::vector<double> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    const bool numerator_first = pair % 2 == 0;
    const double first = numerator_first ? numerator() : denominator();
    const double second = numerator_first ? denominator() : numerator();
    ratios.push_back(numerator_first ? first / second : second / first);
  }
  return Median(std::move(ratios));
}

void PrintHeading(std::string_view title) {
  fmt::print("\n{}\n", title);
  std::fflush(stdout);
}

void PrintFigure(std::string_view what, Estimate estimate,
                 std::string_view unit, Target target) {
  std::string line =
      fmt::format("  {:<62} {:>9.3f} {}", what, estimate.value, unit);
  if (estimate.low != estimate.high) {
    line += fmt::format(" [{:.3f}, {:.3f}]", estimate.low, estimate.high);
  }
  const auto judge = [&line](const char* sign, double limit, bool met) {
    line += fmt::format("  target {} {:g}: {}", sign, limit,
                        met ? "met" : "MISSED");
  };
  if (target.at_least) {
    judge(">=", *target.at_least, estimate.value >= *target.at_least);
  }
  if (target.at_most) {
    judge("<=", *target.at_most, estimate.value <= *target.at_most);
  }
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void PrintFigure(std::string_view what, double value, std::string_view unit,
                 Target target) {
  PrintFigure(what, Estimate{value, value, value}, unit, target);
}

void PrintSkipped(std::string_view what, std::string_view reason) {
  fmt::print("  {:<62} skipped: {}\n", what, reason);
  std::fflush(stdout);
}

}  // namespace tickwell::bench
