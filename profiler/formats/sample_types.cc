#include "profiler/formats/sample_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/writing.h"
#include "profiler/model/merge.h"

namespace tickwell {
namespace {

bool HasWeight(const Profile& profile, size_t column) {
  return std::ranges::any_of(profile.threads, [&](const Thread& thread) {
    return std::ranges::any_of(thread.samples.weights[column],
                               [](double weight) { return weight != 0; });
  });
}

void AddTicksAsWeights(Profile& profile) {
  const size_t clock = ClockColumn(profile).value_or(profile.default_weight);
  for (Thread& thread : profile.threads) {
    Samples& samples = thread.samples;
    std::vector<double> ticks(samples.size());
    for (size_t row = 0; row < ticks.size(); ++row) {
      ticks[row] = TicksOfType(samples, row, clock);
    }
    samples.weights.push_back(std::move(ticks));
  }
  profile.weight_types.push_back({"samples", "count"});
}

}  // namespace

Status ChooseSampleType(const std::string& type, Profile& profile) {
  const std::vector<WeightType>& types = profile.weight_types;
  const size_t column =
      std::ranges::find(types, type, &WeightType::type) - types.begin();
  if (column == types.size()) {
    if (type != "samples" || types.size() == kMaxWeightTypes) {
      return Fail("there is no sample type \"{}\"; it has {}", type,
                  DescribeWeightTypes(types));
    }
    AddTicksAsWeights(profile);
  }
  profile.default_weight = column;
  return {};
}

void AvoidEmptySampleType(Profile& profile) {
  const std::vector<WeightType>& types = profile.weight_types;
  if (types.size() < 2 || HasWeight(profile, profile.default_weight)) return;
  const WeightType& empty = types[profile.default_weight];
  // The best has the same unit; and any measure tells more than a count.
  const auto rank = [&](size_t column) {
    return std::pair(types[column].unit == empty.unit,
                     types[column].unit != "count");
  };
  std::optional<size_t> best;
  for (size_t column = 0; column < types.size(); ++column) {
    if (HasWeight(profile, column) && (!best || rank(column) > rank(*best)))
      best = column;
  }
  if (!best) return;
  profile.recording.warnings.push_back(fmt::format(
      "the default sample type, {}, is zero throughout, so {} is the default "
      "instead; --sample-type chooses another",
      empty.type, types[*best].type));
  profile.default_weight = *best;
}

std::vector<std::string_view> OtherTypesWithWeight(const Profile& profile) {
  std::vector<std::string_view> others;
  for (size_t column = 0; column < profile.weight_types.size(); ++column) {
    const std::string& type = profile.weight_types[column].type;
    if (column != profile.default_weight && type != "samples" &&
        HasWeight(profile, column)) {
      others.push_back(type);
    }
  }
  return others;
}

}  // namespace tickwell
