// What a recording lost or warns of, as a text report says it.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/analysis/costs.h"
#include "profiler/model/profile.h"

namespace tickwell {

struct Caveat {
  bool is_loss = false;  // Or else a warning.
  std::string text;
  std::optional<double> percent;  // Of the profile, where that is known.
};

// "12 ring_full: its description".
std::string DescribeLoss(const Counter& counter);

// The largest first. One under 2% of the profile comes without its explanation,
// and after those of unknown size. Stripped libraries share one. `whole` is the
// cost of all the recording's samples, in `type`.
std::vector<Caveat> RankCaveats(const Recording& recording, const Cost& whole,
                                const WeightType& type);

}  // namespace tickwell
