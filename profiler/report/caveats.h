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

// Every loss and warning, in full and in the order of the recording.
std::vector<Caveat> AllCaveats(const Recording& recording);

// The largest first. One under 2% of the profile comes without its explanation,
// and after those of unknown size. Stripped libraries share one. `whole` is the
// cost of all the recording's samples, in `type`.
std::vector<Caveat> RankCaveats(const Recording& recording, const Cost& whole,
                                const WeightType& type);

}  // namespace tickwell
