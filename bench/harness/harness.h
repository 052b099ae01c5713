// Measures ratios on a noisy machine, and prints each beside its target.

#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace tickwell::bench {

double ThreadCpuSeconds();
// The calling thread's CPU time for one call of `work`.
double TimeCpu(const std::function<void()>& work);

// A value and, if it was measured repeatedly, its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// The interval comes from order statistics, so outliers do not move it.
Estimate Median(std::vector<double> values);

// The median of numerator() / denominator() over pairs of runs, which take
// turns to go first. Each function returns what one run cost.
Estimate PairedRatio(int pairs, const std::function<double()>& numerator,
                     const std::function<double()>& denominator);

inline Estimate AsPercentSlower(Estimate ratio) {
  return {100 * (ratio.value - 1), 100 * (ratio.low - 1),
          100 * (ratio.high - 1)};
}

struct Target {
  std::optional<double> at_least;
  std::optional<double> at_most;
};
inline Target AtLeast(double limit) { return {.at_least = limit}; }
inline Target AtMost(double limit) { return {.at_most = limit}; }

void PrintHeading(std::string_view title);
// "  what    5.31 x [5.20, 5.44]   target >= 5: met"
void PrintFigure(std::string_view what, Estimate estimate,
                 std::string_view unit, Target target = {});
void PrintFigure(std::string_view what, double value, std::string_view unit,
                 Target target = {});
// For a figure whose peer or engine this machine does not have.
void PrintSkipped(std::string_view what, std::string_view reason);

}  // namespace tickwell::bench
