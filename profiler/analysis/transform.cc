#include "profiler/analysis/transform.h"

#include <limits>

#include "profiler/analysis/stacks.h"

namespace tickwell {
namespace {

// By frame id. A bit a frame stays in the cache where the frames would not.
std::vector<bool> FramesOf(const Profile& profile, FunctionId function) {
  std::vector<bool> found(profile.frames.size());
  for (uint32_t frame = 0; frame < found.size(); ++frame) {
    if (profile.frames[FrameId{frame}].function == function) {
      found[frame] = true;
    }
  }
  return found;
}

// Matches a transform's path against a stack, one frame at a time. The state is
// the number of functions matched, or kMismatch.
class PathMatcher {
 public:
  PathMatcher(const Profile& profile, const Transform& transform)
      : profile_(profile), transform_(transform) {}

  uint32_t Next(uint32_t state, FrameId frame) const {
    if (state >= transform_.path.size()) return state;
    const FunctionId function = profile_.frames[frame].function;
    if (function == transform_.path[state]) return state + 1;
    return IsShown(profile_, function, transform_.implementation) ? kMismatch
                                                                  : state;
  }
  bool IsComplete(uint32_t state) const {
    return state == transform_.path.size();
  }
  bool HasFailed(uint32_t state) const { return state == kMismatch; }

 private:
  static constexpr uint32_t kMismatch = std::numeric_limits<uint32_t>::max();

  const Profile& profile_;
  const Transform& transform_;
};

// A sample with no stack has nothing to focus on.
void DropEmptyStacks(Profile& profile) {
  KeepSamples(profile, [](const Samples& samples, size_t row) {
    return samples.stacks[row] != StackId::kEmpty;
  });
}

void FocusSubtree(const Transform& transform, Profile& profile) {
  const PathMatcher path(profile, transform);
  RewriteStacks(profile,
                [&](Rewritten caller, FrameId frame, StackDraft& draft) {
                  const uint32_t state = path.Next(caller.state, frame);
                  if (!path.IsComplete(state))
                    return Rewritten{StackId::kEmpty, state};
                  return Rewritten{draft.Add(caller.stack, frame), state};
                });
  DropEmptyStacks(profile);
}

// By stack id: its longest start that ends in a frame that can make or break a
// match. A walk towards the root then crosses any run of others in one step.
std::vector<StackId> SkipHiddenFrames(const Transform& transform,
                                      const Profile& profile) {
  std::vector<bool> in_path(profile.functions.size());
  for (const FunctionId function : transform.path) {
    in_path[Index(function)] = true;
  }
  std::vector<bool> matters = ShownFrames(profile, transform.implementation);
  for (uint32_t frame = 0; frame < matters.size(); ++frame) {
    if (in_path[Index(profile.frames[FrameId{frame}].function)]) {
      matters[frame] = true;
    }
  }
  std::vector<StackId> skipped(profile.stacks.size());
  for (uint32_t row = 1; row < skipped.size(); ++row) {
    const StackId stack{row};
    skipped[row] = matters[Index(profile.stacks.frame(stack))]
                       ? stack
                       : skipped[Index(profile.stacks.parent(stack))];
  }
  return skipped;
}

void FocusInvertedSubtree(const Transform& transform, Profile& profile) {
  const PathMatcher path(profile, transform);
  const std::vector<StackId> skipped = SkipHiddenFrames(transform, profile);
  const auto cut = [&](StackId stack) {
    uint32_t state = 0;
    while ((stack = skipped[Index(stack)]) != StackId::kEmpty) {
      state = path.Next(state, profile.stacks.frame(stack));
      if (path.IsComplete(state)) return stack;
      if (path.HasFailed(state)) break;
      stack = profile.stacks.parent(stack);
    }
    return StackId::kEmpty;
  };
  for (Thread& thread : profile.threads) {
    for (StackId& stack : thread.samples.stacks) stack = cut(stack);
  }
  DropEmptyStacks(profile);
}

void FocusFunction(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_focus = FramesOf(profile, transform.function);
  RewriteStacks(
      profile, [&](Rewritten caller, FrameId frame, StackDraft& draft) {
        const bool inside =
            caller.stack != StackId::kEmpty || is_focus[Index(frame)];
        return inside ? Rewritten{draft.Add(caller.stack, frame)} : caller;
      });
  DropEmptyStacks(profile);
}

void MergeCallNode(const Transform& transform, Profile& profile) {
  const PathMatcher path(profile, transform);
  RewriteStacks(profile,
                [&](Rewritten caller, FrameId frame, StackDraft& draft) {
                  const uint32_t state = path.Next(caller.state, frame);
                  // The match stays one short of complete, so a recursive call
                  // that moves up into the node's place is merged too, as in
                  // the Firefox Profiler.
                  if (path.IsComplete(state)) return caller;
                  return Rewritten{draft.Add(caller.stack, frame), state};
                });
}

void MergeFunction(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_merged = FramesOf(profile, transform.function);
  RemoveFrames(profile, [&](FrameId frame) { return is_merged[Index(frame)]; });
}

void DropFunction(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_dropped = FramesOf(profile, transform.function);
  const std::vector<uint8_t> dropped = StacksWith(
      profile.stacks, [&](FrameId frame) { return is_dropped[Index(frame)]; });
  KeepSamples(profile, [&](const Samples& samples, size_t row) {
    return !dropped[Index(samples.stacks[row])];
  });
}

// Puts `inner` in place of the last frame of `run`, with both their categories.
// The inner frame is the one to keep, because it has the line that was running.
StackId ExtendRun(StackId run, FrameId inner, StackDraft& draft,
                  Profile& profile) {
  const FrameId outer = draft.frame(run);
  if (inner == outer) return run;
  Frame merged = profile.frames[inner];
  MergeCategory(profile.frames[outer], merged);
  if (merged != profile.frames[inner]) inner = profile.frames.Intern(merged);
  return inner == outer ? run : draft.Add(draft.parent(run), inner);
}

// Makes one frame of each run of members, with the hidden frames that follow
// any of them. `as_member(frame)` is what a member becomes, or else nothing.
template <typename AsMember>
void CollapseRuns(Implementation implementation, Profile& profile,
                  AsMember as_member) {
  constexpr uint32_t kInRun = 1;
  const std::vector<bool> shown = ShownFrames(profile, implementation);
  RewriteStacks(
      profile, [&](Rewritten caller, FrameId frame, StackDraft& draft) {
        const bool follows_run = caller.state == kInRun;
        if (const std::optional<FrameId> member = as_member(frame)) {
          return Rewritten{
              follows_run ? ExtendRun(caller.stack, *member, draft, profile)
                          : draft.Add(caller.stack, *member),
              kInRun};
        }
        if (follows_run && !shown[Index(frame)]) return caller;
        return Rewritten{draft.Add(caller.stack, frame)};
      });
}

void CollapseResource(const Transform& transform, Profile& profile) {
  std::vector<std::optional<FrameId>> collapsed(profile.frames.size());
  for (uint32_t id = 0; id < collapsed.size(); ++id) {
    const Frame& frame = profile.frames[FrameId{id}];
    if (profile.functions[frame.function].resource != transform.resource) {
      continue;
    }
    collapsed[id] = profile.frames.Intern({.function = transform.function,
                                           .category = frame.category,
                                           .subcategory = frame.subcategory});
  }
  CollapseRuns(transform.implementation, profile,
               [&](FrameId frame) { return collapsed[Index(frame)]; });
}

void CollapseDirectRecursion(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_member = FramesOf(profile, transform.function);
  CollapseRuns(transform.implementation, profile, [&](FrameId frame) {
    return is_member[Index(frame)] ? std::optional(frame) : std::nullopt;
  });
}

void CollapseRecursion(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_member = FramesOf(profile, transform.function);
  // The state is the new stack that ends in the function, once there is one.
  RewriteStacks(
      profile, [&](Rewritten caller, FrameId frame, StackDraft& draft) {
        if (!is_member[Index(frame)]) {
          return Rewritten{draft.Add(caller.stack, frame), caller.state};
        }
        const StackId outer{caller.state};
        const StackId stack = outer == StackId::kEmpty
                                  ? draft.Add(caller.stack, frame)
                                  : ExtendRun(outer, frame, draft, profile);
        return Rewritten{stack, Index(stack)};
      });
}

void CollapseFunctionSubtree(const Transform& transform, Profile& profile) {
  const std::vector<bool> is_root = FramesOf(profile, transform.function);
  // The state says whether the stack has reached the function.
  RewriteStacks(
      profile, [&](Rewritten caller, FrameId frame, StackDraft& draft) {
        if (caller.state != 0) return caller;
        return Rewritten{draft.Add(caller.stack, frame), is_root[Index(frame)]};
      });
}

}  // namespace

FunctionId CollapsedFunction(ResourceId resource, Profile& profile) {
  const Resource& row = profile.resources[resource];
  return profile.functions.Intern(
      {.name = row.name,
       .kind = row.is_library ? FunctionKind::kNative : FunctionKind::kScript,
       .resource = resource});
}

void ApplyTransform(const Transform& transform, Profile& profile) {
  switch (transform.kind) {
    case TransformKind::kFocusSubtree:
      return FocusSubtree(transform, profile);
    case TransformKind::kFocusInvertedSubtree:
      return FocusInvertedSubtree(transform, profile);
    case TransformKind::kFocusFunction:
      return FocusFunction(transform, profile);
    case TransformKind::kMergeCallNode:
      return MergeCallNode(transform, profile);
    case TransformKind::kMergeFunction:
      return MergeFunction(transform, profile);
    case TransformKind::kDropFunction:
      return DropFunction(transform, profile);
    case TransformKind::kCollapseResource:
      return CollapseResource(transform, profile);
    case TransformKind::kCollapseDirectRecursion:
      return CollapseDirectRecursion(transform, profile);
    case TransformKind::kCollapseRecursion:
      return CollapseRecursion(transform, profile);
    case TransformKind::kCollapseFunctionSubtree:
      return CollapseFunctionSubtree(transform, profile);
  }
}

}  // namespace tickwell
