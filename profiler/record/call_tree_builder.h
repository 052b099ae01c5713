// CallTreeBuilder turns one thread's ticks into rows of a profile's call tree.
//
// Successive stacks share much of their root end, so it remembers the last one
// and starts where the new one differs.

#pragma once

#include <span>
#include <vector>

#include "profiler/record/frame_resolver.h"
#include "profiler/record/tick.h"

namespace tickwell {

class CallTreeBuilder {
 public:
  // `frames` are leaf first. `epoch` is the registry's.
  StackId Add(std::span<const TickFrame> frames, uint32_t epoch,
              FrameResolver& resolver) {
    if (epoch != epoch_) depth_ = 0;
    epoch_ = epoch;
    if (path_.size() < frames.size()) path_.resize(frames.size());

    const size_t comparable = std::min(depth_, frames.size());
    auto frame = frames.rbegin();
    size_t depth = 0;
    while (depth < comparable && path_[depth].frame == frame->raw) {
      ++depth;
      ++frame;
    }
    depth_ = depth;  // Still true if the resolver throws.
    StackId stack = depth == 0 ? StackId::kEmpty : path_[depth - 1].stack;
    for (; frame != frames.rend(); ++frame) {
      stack = resolver.Push(stack, frame->raw);
      path_[depth++] = {frame->raw, stack};
    }
    depth_ = depth;
    return stack;
  }

  StackId last() const {
    return depth_ == 0 ? StackId::kEmpty : path_[depth_ - 1].stack;
  }

 private:
  struct Step {
    RawFrame frame;
    StackId stack;
  };

  std::vector<Step> path_;  // Root first; only `depth_` steps are current.
  size_t depth_ = 0;
  uint32_t epoch_ = 0;
};

}  // namespace tickwell
