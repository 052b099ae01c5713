// Compares two profiles function by function.

#pragma once

#include <cmath>
#include <vector>

#include "profiler/analysis/align.h"
#include "profiler/analysis/costs.h"
#include "profiler/analysis/view.h"

namespace tickwell {

struct Change {
  Cost before;
  Cost after;
  // The largest difference that sampling alone would plausibly give.
  double noise = 0;

  double delta() const { return after.weight - before.weight; }
  bool is_noise() const { return std::abs(delta()) <= noise; }
};

struct FunctionChange {
  FunctionId function = {};
  Change self;
  Change total;
};

struct Comparison {
  View view;
  Change whole;
  // Changes of self weight beyond noise first, then of total weight beyond
  // noise, then the rest; the largest first in each.
  std::vector<FunctionChange> functions;
};

// Applies the view to both profiles. With `normalize`, the earlier one is then
// scaled to the later one's total.
Result<Comparison> Compare(const ViewOptions& options, bool normalize,
                           AlignedProfiles& aligned);

// What grew beyond noise, and by more than a percentage of the earlier total.
struct Regressions {
  bool is_whole = false;
  std::vector<FunctionChange> by_self;
  // A new function's total does not count: it may only wrap old work.
  std::vector<FunctionChange> by_total_only;

  bool empty() const {
    return !is_whole && by_self.empty() && by_total_only.empty();
  }
};
Regressions FindRegressions(const Comparison& comparison, double percent);

}  // namespace tickwell
