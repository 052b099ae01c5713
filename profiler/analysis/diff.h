// Compares two sides, each of one or more runs, function by function.

#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "profiler/analysis/costs.h"
#include "profiler/analysis/runs.h"
#include "profiler/analysis/view.h"

namespace tickwell {

// Weights are means over a side's runs, and samples are sums.
struct Change {
  Cost before;
  Cost after;
  // The largest difference that chance would plausibly give: that of sampling,
  // or that of the variation between runs if it is larger.
  double noise = 0;

  double delta() const {
    const double delta = after.weight - before.weight;
    // Scaling leaves a rounding error where nothing has changed.
    return std::abs(delta) <= 1e-12 * std::abs(before.weight) ? 0 : delta;
  }
  bool is_noise() const { return std::abs(delta()) <= noise; }
};

struct FunctionChange {
  FunctionId function = {};
  Change self;
  Change total;
};

struct Comparison {
  View view;
  bool is_normalized = false;
  Cost unfiltered_before;  // The sum over its runs, as is the next.
  Cost unfiltered_after;
  // If the functions are compared at equal speed: the time that unchanged code
  // took in the slowest run, over the fastest. `whole` stays as it was
  // measured.
  std::optional<double> speed_range;
  Change whole;
  // Changes of self weight beyond noise first, then of total weight beyond
  // noise, then the rest; the largest first in each.
  std::vector<FunctionChange> functions;
};

// Applies the view to all runs, and scales their weights so that a side's sums
// are the figures of its functions. With `normalize`, every run is given the
// later side's mean total.
Result<Comparison> Compare(const ViewOptions& options, bool normalize,
                           AlignedRuns& runs);

}  // namespace tickwell
