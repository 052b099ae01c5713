#include "profiler/viewer/other_types.h"

#include <algorithm>
#include <utility>

#include "profiler/analysis/runs.h"

namespace tickwell {
namespace {

std::vector<NamedProfile> OneRunOfType(const Profile& profile, size_t column) {
  std::vector<NamedProfile> runs = {{"", profile}};
  runs[0].profile.default_weight = column;
  return runs;
}

}  // namespace

std::vector<AlignedProfiles> AlignOtherTypes(const Profile& before,
                                             const Profile& after) {
  std::vector<AlignedProfiles> others;
  // Counts give a wait no length, so a range would cut them by another type's.
  if (after.weight_types[after.default_weight].type == "samples") return others;
  for (size_t column = 0; column < after.weight_types.size(); ++column) {
    const WeightType& type = after.weight_types[column];
    const auto earlier = std::ranges::find(before.weight_types, type);
    if (column == after.default_weight || type.type == "samples" ||
        earlier == before.weight_types.end()) {
      continue;
    }
    Result<AlignedRuns> runs =
        AlignRuns(OneRunOfType(before, earlier - before.weight_types.begin()),
                  OneRunOfType(after, column));
    if (runs) others.push_back(std::move(*runs));
  }
  return others;
}

}  // namespace tickwell
