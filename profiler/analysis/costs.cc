#include "profiler/analysis/costs.h"

#include <algorithm>

#include "profiler/analysis/stacks.h"

namespace tickwell {

Cost CostOfThreads(const Profile& profile, std::span<const Thread> threads) {
  Cost cost;
  for (const Thread& thread : threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      cost += CostOfSample(profile, thread.samples, row);
    }
  }
  return cost;
}

std::vector<Cost> SelfCostOfStacks(const Profile& profile,
                                   std::span<const Thread> threads) {
  std::vector<Cost> costs(profile.stacks.size());
  for (const Thread& thread : threads) {
    const Samples& samples = thread.samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      costs[Index(samples.stacks[row])] += CostOfSample(profile, samples, row);
    }
  }
  return costs;
}

StackCosts::StackCosts(const Profile& profile, std::span<const Thread> threads)
    : profile_(profile),
      self_(SelfCostOfStacks(profile, threads)),
      total_(self_),
      depth_first_(self_.size()),
      subtree_size_(self_.size(), 1) {
  const uint32_t count = self_.size();
  for (uint32_t row = count - 1; row > 0; --row) {
    const uint32_t parent = Index(profile.stacks.parent(StackId{row}));
    total_[parent] += total_[row];
    subtree_size_[parent] += subtree_size_[row];
  }
  std::vector<uint32_t> place_of_next_child(count, 1);
  for (uint32_t row = 1; row < count; ++row) {
    const uint32_t parent = Index(profile.stacks.parent(StackId{row}));
    const uint32_t place = place_of_next_child[parent];
    place_of_next_child[parent] += subtree_size_[row];
    place_of_next_child[row] = place + 1;
    depth_first_[place] = StackId{row};
  }
}

std::vector<SelfAndTotal> StackCosts::ByKey(
    size_t key_count, absl::FunctionRef<uint32_t(StackId)> key_of) const {
  std::vector<SelfAndTotal> costs(key_count);
  // Where the subtree that was last added to a key's total ends.
  std::vector<uint32_t> counted_until(key_count);
  for (uint32_t place = 1; place < depth_first_.size(); ++place) {
    const StackId stack = depth_first_[place];
    const uint32_t key = key_of(stack);
    if (key == kNoKey) continue;
    costs[key].self += self(stack);
    if (place >= counted_until[key]) {
      costs[key].total += total(stack);
      counted_until[key] = place + subtree_size_[Index(stack)];
    }
  }
  return costs;
}

std::vector<SelfAndTotal> StackCosts::ByFunction() const {
  return ByKey(profile_.functions.size(), [&](StackId stack) {
    return Index(FunctionOf(profile_, stack));
  });
}

std::vector<SelfAndTotal> StackCosts::CallersOf(FunctionId function) const {
  return ByKey(profile_.functions.size(), [&](StackId stack) {
    const StackId caller = profile_.stacks.parent(stack);
    const bool is_call =
        caller != StackId::kEmpty && FunctionOf(profile_, stack) == function;
    return is_call ? Index(FunctionOf(profile_, caller)) : kNoKey;
  });
}

std::vector<SelfAndTotal> StackCosts::CalleesOf(FunctionId function) const {
  return ByKey(profile_.functions.size(), [&](StackId stack) {
    const StackId caller = profile_.stacks.parent(stack);
    const bool is_call =
        caller != StackId::kEmpty && FunctionOf(profile_, caller) == function;
    return is_call ? Index(FunctionOf(profile_, stack)) : kNoKey;
  });
}

std::vector<LineCost> StackCosts::ByPlace(bool has_columns) const {
  std::vector<std::tuple<FunctionId, uint32_t, uint32_t, uint32_t>>
      frames_by_line;
  for (uint32_t id = 0; id < profile_.frames.size(); ++id) {
    const Frame& frame = profile_.frames[FrameId{id}];
    if (frame.line == 0) continue;
    frames_by_line.emplace_back(frame.function, frame.line,
                                has_columns ? frame.column : 0, id);
  }
  std::ranges::sort(frames_by_line);

  std::vector<LineCost> lines;
  std::vector<uint32_t> line_of_frame(profile_.frames.size(), kNoKey);
  for (const auto& [function, line, column, frame] : frames_by_line) {
    if (lines.empty() || lines.back().function != function ||
        lines.back().line != line || lines.back().column != column) {
      lines.push_back({.function = function, .line = line, .column = column});
    }
    line_of_frame[frame] = lines.size() - 1;
  }
  const std::vector<SelfAndTotal> costs =
      ByKey(lines.size(), [&](StackId stack) {
        return line_of_frame[Index(profile_.stacks.frame(stack))];
      });
  for (size_t i = 0; i < lines.size(); ++i) lines[i].cost = costs[i];
  std::erase_if(lines,
                [](const LineCost& line) { return line.cost.total.empty(); });
  return lines;
}

}  // namespace tickwell
