#include "profiler/viewer/joined_types.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "profiler/model/merge.h"

namespace tickwell {
namespace {

bool HaveSameRows(const Profile& a, const Profile& b) {
  return std::ranges::equal(a.threads, b.threads,
                            [](const Thread& one, const Thread& other) {
                              return one.samples.stacks == other.samples.stacks;
                            });
}

void AddNewWarnings(const Recording& from, Recording& to) {
  for (const std::string& warning : from.warnings) {
    if (std::ranges::count(to.warnings, warning) == 0)
      to.warnings.push_back(warning);
  }
}

}  // namespace

std::vector<std::optional<size_t>> JoinTypes(
    AlignedProfiles& aligned, std::vector<AlignedProfiles> others) {
  Profile& joined = aligned.profile;
  // By type: its first column in `joined`, and how many it has.
  std::vector<std::pair<size_t, size_t>> spans = {
      {0, joined.weight_types.size()}};
  for (AlignedProfiles& other : others) {
    if (!HaveSameRows(joined, other.profile)) continue;
    const std::vector<WeightType>& types = other.profile.weight_types;
    spans.emplace_back(joined.weight_types.size(), types.size());
    std::ranges::copy(types, std::back_inserter(joined.weight_types));
    for (size_t i = 0; i < joined.threads.size(); ++i) {
      std::ranges::move(other.profile.threads[i].samples.weights,
                        std::back_inserter(joined.threads[i].samples.weights));
    }
    AddNewWarnings(other.before_recording, aligned.before_recording);
    AddNewWarnings(other.profile.recording, joined.recording);
  }
  std::vector<size_t> order(spans.size());
  std::vector<std::optional<size_t>> variance_columns(spans.size());
  for (size_t type = 0; type < spans.size(); ++type) {
    const auto [first, count] = spans[type];
    order[type] = first;
    if (count <= kVarianceColumn) continue;
    variance_columns[type] = order.size();
    order.push_back(first + kVarianceColumn);
  }
  KeepWeights(order, joined);
  return variance_columns;
}

}  // namespace tickwell
