// Passes over a profile's stack table and samples that the analyses share. A
// parent's row precedes its children's, so each is a loop, never a recursion.

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profiler/analysis/stack_draft.h"
#include "profiler/model/profile.h"

namespace tickwell {

inline FunctionId FunctionOf(const Profile& profile, StackId stack) {
  return profile.frames[profile.stacks.frame(stack)].function;
}

// By stack id: whether it is a sample's stack, or the start of one.
std::vector<uint8_t> SampledStacks(const Profile& profile);
// By function id: whether some sample's stack has it.
std::vector<bool> SampledFunctions(const Profile& profile);

// Merges the category and subcategory of `other` into `merged`.
template <typename Merged>
void MergeCategory(const Frame& other, Merged& merged) {
  if (merged.category != other.category) {
    merged.category = Category::kOther;
    merged.subcategory = StringId::kEmpty;
  } else if (merged.subcategory != other.subcategory) {
    merged.subcategory = StringId::kEmpty;
  }
}

// Removes the rows whose entry in `kept` is 0.
void KeepRows(const std::vector<uint8_t>& kept, Samples& samples);

// Removes the samples for which `keep(samples, row)` is false.
template <typename Keep>
void KeepSamples(Profile& profile, Keep keep) {
  for (Thread& thread : profile.threads) {
    std::vector<uint8_t> kept(thread.samples.size());
    for (size_t row = 0; row < kept.size(); ++row) {
      kept[row] = keep(std::as_const(thread.samples), row);
    }
    KeepRows(kept, thread.samples);
  }
}

// By stack id: whether `matches(frame)` holds for one of its frames.
template <typename Matches>
std::vector<uint8_t> StacksWith(const StackTable& stacks, Matches matches) {
  std::vector<uint8_t> found(stacks.size());
  for (uint32_t row = 1; row < found.size(); ++row) {
    const StackId stack{row};
    found[row] =
        found[Index(stacks.parent(stack))] || matches(stacks.frame(stack));
  }
  return found;
}

// What a stack has become, and what a rewrite remembers about it.
struct Rewritten {
  StackId stack = StackId::kEmpty;  // In the draft.
  uint32_t state = 0;
};

// Makes `draft` the profile's stack table. Moves each sample to `rewritten[its
// stack].stack`, and drops it if that has made its stack empty.
void AdoptDraft(StackDraft draft, const std::vector<Rewritten>& rewritten,
                Profile& profile);

// `step(caller, frame, draft)` says what a stack becomes, given what its caller
// became. Stacks that no sample needs are left out.
template <typename Step>
void RewriteStacks(Profile& profile, Step step) {
  const std::vector<uint8_t> sampled = SampledStacks(profile);
  const StackTable& stacks = profile.stacks;
  StackDraft draft(stacks.size());
  std::vector<Rewritten> rewritten(stacks.size());
  for (uint32_t row = 1; row < rewritten.size(); ++row) {
    if (!sampled[row]) continue;
    const StackId stack{row};
    rewritten[row] = step(rewritten[Index(stacks.parent(stack))],
                          stacks.frame(stack), draft);
  }
  AdoptDraft(std::move(draft), rewritten, profile);
}

// Takes the frames for which `matches(frame)` holds out of every stack.
template <typename Matches>
void RemoveFrames(Profile& profile, Matches matches) {
  RewriteStacks(profile,
                [&](Rewritten caller, FrameId frame, StackDraft& draft) {
                  if (matches(frame)) return caller;
                  return Rewritten{draft.Add(caller.stack, frame)};
                });
}

}  // namespace tickwell
