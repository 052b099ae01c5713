// Sums of a profile's default weight by stack, function, line and call. A total
// counts each sample once, however often a recursion repeats its subject.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

struct Cost {
  double weight = 0;
  uint64_t samples = 0;  // Clock ticks; sampling noise depends on these.

  Cost& operator+=(const Cost& other) {
    weight += other.weight;
    samples += other.samples;
    return *this;
  }
  bool empty() const { return weight == 0 && samples == 0; }
  bool operator==(const Cost&) const = default;
};

struct SelfAndTotal {
  Cost self;
  Cost total;
};

// A row that weighs nothing is another sample type's, so its ticks do not
// count.
inline Cost CostInColumn(const Samples& samples, size_t column, size_t row) {
  const double weight = samples.weights[column][row];
  return {weight, weight == 0 ? 0 : samples.ticks[row]};
}

inline Cost CostOfSample(const Profile& profile, const Samples& samples,
                         size_t row) {
  return CostInColumn(samples, profile.default_weight, row);
}

Cost CostOfThreads(const Profile& profile, std::span<const Thread> threads);

// By stack id: the cost of the samples that have exactly that stack.
std::vector<Cost> SelfCostOfStacks(const Profile& profile,
                                   std::span<const Thread> threads);

struct LineCost {
  FunctionId function = {};
  uint32_t line = 0;
  SelfAndTotal cost;
  uint32_t column = 0;
};

// Refers to the profile, which must outlive it and stay unchanged.
class StackCosts {
 public:
  explicit StackCosts(const Profile& profile)
      : StackCosts(profile, profile.threads) {}
  // Counts only `threads`, which are some of the profile's.
  StackCosts(const Profile& profile, std::span<const Thread> threads);

  // The empty stack's total is that of all samples.
  const Cost& self(StackId stack) const { return self_[Index(stack)]; }
  const Cost& total(StackId stack) const { return total_[Index(stack)]; }

  // These three are indexed by function id. In the last two, `total` is the
  // cost of the samples in which the direct call is made.
  std::vector<SelfAndTotal> ByFunction() const;
  std::vector<SelfAndTotal> CallersOf(FunctionId function) const;
  std::vector<SelfAndTotal> CalleesOf(FunctionId function) const;

  // The sampled lines whose number is known, ordered by function and line.
  std::vector<LineCost> ByLine() const { return ByPlace(false); }
  // The same, with a row for each column of a line.
  std::vector<LineCost> ByColumn() const { return ByPlace(true); }

 private:
  static constexpr uint32_t kNoKey = std::numeric_limits<uint32_t>::max();

  std::vector<LineCost> ByPlace(bool has_columns) const;

  // Sums by the key of each stack's last frame, leaving out kNoKey.
  std::vector<SelfAndTotal> ByKey(
      size_t key_count, absl::FunctionRef<uint32_t(StackId)> key_of) const;

  const Profile& profile_;
  std::vector<Cost> self_;
  std::vector<Cost> total_;
  // In depth-first order, a stack's subtree is the run that starts at it.
  std::vector<StackId> depth_first_;
  std::vector<uint32_t> subtree_size_;
};

}  // namespace tickwell
