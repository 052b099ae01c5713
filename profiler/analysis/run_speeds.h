// Finds how fast the machine was in each run of a comparison.
//
// On a shared machine, whole runs are a fifth faster or slower than others,
// which hides a function that grew by a tenth of the total. But the functions
// that did not change all rise and fall together, and so measure that speed.

#pragma once

#include <span>
#include <vector>

#include "profiler/analysis/costs.h"

namespace tickwell {

// The runs of both sides, the earlier side's first.
struct RunCosts {
  size_t before_run_count = 0;
  std::vector<double> totals;                // By run.
  std::vector<std::vector<Cost>> functions;  // Self costs, by function and run.
};

// Only a function with this share of both sides helps to measure the speed.
inline constexpr double kLeastGaugeShare = 0.02;

// By run: the time that the unchanged functions took, over their mean in the
// earlier side. Empty if no functions can serve, or if the sides differ in them
// by more than the runs of one side do, which the machine does not explain.
std::vector<double> SlownessOfRuns(const RunCosts& runs);

// The power of a run's slowness that one function's time follows. Code that a
// neighbour hurts more than the rest has over 1, and code that it spares has 0.
// It is learnt within each side, so a change between the sides plays no part.
double SensitivityOf(std::span<const Cost> by_run,
                     std::span<const double> slowness, size_t before_run_count);

}  // namespace tickwell
