#include "profiler/analysis/runs.h"

#include <algorithm>
#include <numeric>

#include "profiler/analysis/sampling_noise.h"
#include "profiler/model/merge.h"

namespace tickwell {
namespace {

bool NeedsVariances(const NamedProfile& run) {
  return MeasuresMemory(run.profile) || !HasSampleCounts(run.profile);
}

Status CheckOneMeasure(std::span<const NamedProfile> runs) {
  const auto measure = [](const NamedProfile& run) {
    return run.profile.weight_types[run.profile.default_weight];
  };
  const WeightType first = measure(runs.front());
  for (const NamedProfile& run : runs) {
    const WeightType type = measure(run);
    if (type == first) continue;
    return Fail(
        "{} measures {} and {} measures {}; choose a weight that all runs have "
        "with --sample-type",
        runs.front().name, DescribeWeightTypes({first}), run.name,
        DescribeWeightTypes({type}));
  }
  return {};
}

// Appends the number of each run's threads to `thread_counts`.
Result<Profile> MergeRuns(std::vector<NamedProfile> runs, bool has_variances,
                          std::vector<size_t>& thread_counts) {
  TW_RETURN_IF_ERROR(CheckOneMeasure(runs));
  ProfileMerger merger;
  for (auto& [name, profile] : runs) {
    if (!has_variances) {
      KeepWeights({profile.default_weight}, profile);
    } else if (const auto warning = AddVariances(profile)) {
      profile.recording.warnings.push_back(*warning);
    }
    thread_counts.push_back(profile.threads.size());
    if (runs.size() == 1) return std::move(profile);
    profile.recording.start_unix_ns = 0;  // Each run's times count from 0.
    TW_RETURN_IF_ERROR(merger.Add(std::move(profile)));
  }
  return std::move(merger).Finish();
}

}  // namespace

std::span<Thread> AlignedRuns::ThreadsOf(size_t run) {
  const size_t first = std::accumulate(thread_counts.begin(),
                                       thread_counts.begin() + run, size_t{0});
  return std::span(profile.threads).subspan(first, thread_counts[run]);
}

Result<AlignedRuns> AlignRuns(std::vector<NamedProfile> before,
                              std::vector<NamedProfile> after) {
  const bool has_variances = std::ranges::any_of(before, NeedsVariances) ||
                             std::ranges::any_of(after, NeedsVariances);
  const size_t before_run_count = before.size();
  std::vector<size_t> thread_counts;
  Result<Profile> earlier =
      MergeRuns(std::move(before), has_variances, thread_counts);
  TW_RETURN_IF_ERROR(earlier);
  Result<Profile> later =
      MergeRuns(std::move(after), has_variances, thread_counts);
  TW_RETURN_IF_ERROR(later);
  const bool has_one_unit =
      earlier->weight_types[0].unit == later->weight_types[0].unit;

  Result<AlignedProfiles> aligned =
      AlignProfiles(std::move(*earlier), std::move(*later), has_variances);
  TW_RETURN_IF_ERROR(aligned);
  AlignedRuns runs = {std::move(*aligned), std::move(thread_counts),
                      before_run_count};
  if (!has_one_unit) {  // The sums were made equal, and the means should be.
    ScaleWeights(
        1.0 * before_run_count / runs.after_run_count(),
        std::span(runs.profile.threads).first(runs.before_thread_count));
  }
  return runs;
}

}  // namespace tickwell
