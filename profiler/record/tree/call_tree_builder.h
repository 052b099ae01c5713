// CallTreeBuilder turns one thread's ticks into rows of a profile's call tree.
//
// Successive stacks share much of their root end, so it remembers the last one
// and starts where the new one differs.

#pragma once

#include <span>
#include <vector>

#include "profiler/record/stream/tick.h"
#include "profiler/record/tree/frame_resolver.h"

namespace tickwell {

class CallTreeBuilder {
 public:
  // `frames` are leaf first. `epoch` is the registry's.
  StackId Add(std::span<const RawFrame> frames, uint64_t epoch,
              FrameResolver& resolver);

  StackId last() const {
    return depth_ == 0 ? StackId::kEmpty : path_[depth_ - 1].stack;
  }

 private:
  struct Step {
    RawFrame frame;
    FrameResolver::Resolved resolved;
    StackId stack;
  };

  std::vector<Step> path_;  // Root first; only `depth_` steps are current.
  size_t depth_ = 0;
  uint64_t epoch_ = 0;
};

}  // namespace tickwell
