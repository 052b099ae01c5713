// Decides whether a comparison fails a check, and which functions to blame.

#pragma once

#include <vector>

#include "profiler/analysis/diff.h"

namespace tickwell {

// What grew beyond noise, and by more than a percentage of the earlier total.
struct Regressions {
  bool is_whole = false;
  std::vector<FunctionChange> by_self;
  // Those whose growth is spread over their callees. A caller is left out if
  // the functions that are blamed explain its growth. So is a new function,
  // which may only wrap old work.
  std::vector<FunctionChange> by_total_only;

  bool empty() const {
    return !is_whole && by_self.empty() && by_total_only.empty();
  }
};

// `aligned` is as Compare has left it.
Regressions FindRegressions(const AlignedProfiles& aligned,
                            const Comparison& comparison, double percent);

}  // namespace tickwell
