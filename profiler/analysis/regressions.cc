#include "profiler/analysis/regressions.h"

#include <algorithm>
#include <utility>

#include "profiler/analysis/stacks.h"

namespace tickwell {
namespace {

// Each takes a pass over the stacks. Further suspects are all blamed.
constexpr size_t kMostBlamedTotals = 10;

// By function: how deep it is in the deepest sampled stack that has it.
std::vector<uint32_t> DepthsOfFunctions(const Profile& profile) {
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  std::vector<uint32_t> of_stacks(sampled.size());
  std::vector<uint32_t> depths(profile.functions.size());
  for (uint32_t row = 1; row < sampled.size(); ++row) {
    if (!sampled[row]) continue;
    of_stacks[row] = of_stacks[Index(profile.stacks.parent(StackId{row}))] + 1;
    uint32_t& depth = depths[Index(FunctionOf(profile, StackId{row}))];
    depth = std::max(depth, of_stacks[row]);
  }
  return depths;
}

// The growth that no blamed function accounts for.
class UnexplainedGrowth {
 public:
  explicit UnexplainedGrowth(const AlignedProfiles& aligned)
      : profile_(aligned.profile), threads_(1) {
    const std::vector<Cost> before =
        SelfCostOfStacks(profile_, aligned.before());
    const std::vector<Cost> after = SelfCostOfStacks(profile_, aligned.after());
    for (uint32_t row = 0; row < before.size(); ++row) {
      threads_[0].samples.Append({.stack = StackId{row}},
                                 after[row].weight - before[row].weight);
    }
  }

  void BlameSelves(std::span<const FunctionChange> changes) {
    std::vector<bool> is_blamed(profile_.functions.size());
    for (const FunctionChange& change : changes)
      is_blamed[Index(change.function)] = true;
    for (uint32_t row = 1; row < by_stack().size(); ++row) {
      if (is_blamed[Index(FunctionOf(profile_, StackId{row}))])
        by_stack()[row] = 0;
    }
  }

  void BlameTotal(FunctionId function) {
    const std::vector<uint8_t> has_it =
        StacksWith(profile_.stacks, [&](FrameId frame) {
          return profile_.frames[frame].function == function;
        });
    for (size_t row = 0; row < has_it.size(); ++row) {
      if (has_it[row]) by_stack()[row] = 0;
    }
  }

  void DropExplained(double limit,
                     std::vector<FunctionChange>& suspects) const {
    const std::vector<SelfAndTotal> left =
        StackCosts(profile_, threads_).ByFunction();
    std::erase_if(suspects, [&](const FunctionChange& change) {
      return left[Index(change.function)].total.weight <=
             std::max(limit, change.total.noise);
    });
  }

 private:
  std::vector<double>& by_stack() { return threads_[0].samples.weights[0]; }

  const Profile& profile_;
  std::vector<Thread> threads_;  // One, with a row for each stack.
};

// Blames the innermost suspect, until the growth of the others is explained.
void KeepInnermost(const AlignedProfiles& aligned, double limit,
                   Regressions& regressions) {
  std::vector<FunctionChange> suspects =
      std::exchange(regressions.by_total_only, {});
  const std::vector<uint32_t> depths = DepthsOfFunctions(aligned.profile);
  std::ranges::stable_sort(suspects, {}, [&](const FunctionChange& change) {
    return depths[Index(change.function)];
  });
  UnexplainedGrowth growth(aligned);
  growth.BlameSelves(regressions.by_self);
  growth.DropExplained(limit, suspects);
  while (!suspects.empty()) {
    regressions.by_total_only.push_back(suspects.back());
    suspects.pop_back();
    if (regressions.by_total_only.size() > kMostBlamedTotals) continue;
    growth.BlameTotal(regressions.by_total_only.back().function);
    growth.DropExplained(limit, suspects);
  }
}

}  // namespace

Regressions FindRegressions(const AlignedProfiles& aligned,
                            const Comparison& comparison, double percent) {
  const double limit = comparison.whole.before.weight * percent / 100;
  const auto grew = [&](const Change& change) {
    return !change.is_noise() && change.delta() > limit;
  };
  Regressions regressions = {.is_whole = grew(comparison.whole)};
  for (const FunctionChange& change : comparison.functions) {
    if (grew(change.self)) {
      regressions.by_self.push_back(change);
    } else if (grew(change.total) && !change.total.before.empty()) {
      regressions.by_total_only.push_back(change);
    }
  }
  if (!regressions.by_total_only.empty())
    KeepInnermost(aligned, limit, regressions);
  return regressions;
}

}  // namespace tickwell
