#include "profiler/analysis/stacks.h"

#include <algorithm>

namespace tickwell {
namespace {

template <typename Value>
void KeepValues(const std::vector<uint8_t>& kept, std::vector<Value>& column) {
  size_t size = 0;
  for (size_t row = 0; row < column.size(); ++row) {
    column[size] = column[row];
    size += kept[row];
  }
  column.resize(size);
}

}  // namespace

std::vector<uint8_t> SampledStacks(const Profile& profile) {
  std::vector<uint8_t> sampled(profile.stacks.size());
  for (const Thread& thread : profile.threads) {
    for (const StackId stack : thread.samples.stacks) sampled[Index(stack)] = 1;
  }
  for (uint32_t row = sampled.size() - 1; row > 0; --row) {
    sampled[Index(profile.stacks.parent(StackId{row}))] |= sampled[row];
  }
  return sampled;
}

std::vector<bool> SampledFunctions(const Profile& profile) {
  const std::vector<uint8_t> stacks = SampledStacks(profile);
  std::vector<bool> functions(profile.functions.size());
  for (uint32_t row = 1; row < stacks.size(); ++row) {
    if (stacks[row]) functions[Index(FunctionOf(profile, StackId{row}))] = true;
  }
  return functions;
}

void KeepRows(const std::vector<uint8_t>& kept, Samples& samples) {
  if (std::find(kept.begin(), kept.end(), 0) == kept.end()) return;
  KeepValues(kept, samples.stacks);
  KeepValues(kept, samples.times_ns);
  KeepValues(kept, samples.ticks);
  KeepValues(kept, samples.vm_states);
  KeepValues(kept, samples.labels);
  for (std::vector<double>& column : samples.weights) KeepValues(kept, column);
}

void AdoptDraft(StackDraft draft, const std::vector<Rewritten>& rewritten,
                Profile& profile) {
  const std::vector<StackId> merged = std::move(draft).Finish(profile.stacks);
  for (Thread& thread : profile.threads) {
    std::vector<uint8_t> kept(thread.samples.size());
    for (size_t row = 0; row < kept.size(); ++row) {
      StackId& stack = thread.samples.stacks[row];
      const StackId moved = merged[Index(rewritten[Index(stack)].stack)];
      kept[row] = moved != StackId::kEmpty || stack == StackId::kEmpty;
      stack = moved;
    }
    KeepRows(kept, thread.samples);
  }
}

}  // namespace tickwell
