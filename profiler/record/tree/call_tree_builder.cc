#include "profiler/record/tree/call_tree_builder.h"

#include <algorithm>

namespace tickwell {

StackId CallTreeBuilder::Add(std::span<const RawFrame> frames, uint64_t epoch,
                             FrameResolver& resolver) {
  if (epoch != epoch_) depth_ = 0;
  epoch_ = epoch;
  if (path_.size() < frames.size()) path_.resize(frames.size());
  const std::span<Step> path(path_.data(), frames.size());
  const auto from_root = frames.rbegin();

  const size_t comparable = std::min(depth_, frames.size());
  size_t shared = 0;
  while (shared < comparable && path[shared].frame == from_root[shared])
    ++shared;
  depth_ = shared;  // Still true if the resolver throws.

  // Two passes: these lookups do not depend on each other, so their cache
  // misses overlap, while each step down the tree waits for the one before.
  resolver.Trim();
  for (size_t i = shared; i < path.size(); ++i) resolver.Prefetch(from_root[i]);
  for (size_t i = shared; i < path.size(); ++i) {
    path[i].frame = from_root[i];
    path[i].resolved = resolver.Resolve(from_root[i]);
  }
  StackId stack = last();
  for (Step& step : path.subspan(shared)) {
    step.stack = stack = resolver.Push(stack, step.resolved);
  }
  depth_ = path.size();
  return stack;
}

}  // namespace tickwell
