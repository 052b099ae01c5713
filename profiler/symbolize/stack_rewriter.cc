#include "profiler/symbolize/stack_rewriter.h"

#include <algorithm>

namespace tickwell {
namespace {

struct RewrittenStack {
  StackId stack = StackId::kEmpty;
  TimeSpan valid;
};

class StackRewriter {
 public:
  StackRewriter(StackTable& stacks, ReplaceFrame replace)
      : stacks_(stacks), replace_(replace) {}

  StackId Rewrite(StackId stack, int64_t time_ns) {
    RewrittenStack result = ClimbToKnownCaller(stack, time_ns);
    for (; !path_.empty(); path_.pop_back()) {
      const FrameId old_frame = stacks_.frame(path_.back());
      FrameReplacement replacement = replace_(old_frame, time_ns);
      if (replacement.frames.empty()) replacement.frames = {&old_frame, 1};
      for (const FrameId frame : replacement.frames) {
        result.stack = stacks_.Intern(result.stack, frame);
      }
      result.valid = {
          std::max(result.valid.from_ns, replacement.valid.from_ns),
          std::min(result.valid.until_ns, replacement.valid.until_ns)};
      rewritten_[Index(path_.back())] = result;
    }
    return result.stack;
  }

 private:
  // Leaves the rows that it passed in `path_`.
  RewrittenStack ClimbToKnownCaller(StackId stack, int64_t time_ns) {
    for (; stack != StackId::kEmpty; stack = stacks_.parent(stack)) {
      const auto known = rewritten_.find(Index(stack));
      if (known != rewritten_.end() && time_ns >= known->second.valid.from_ns &&
          time_ns < known->second.valid.until_ns) {
        return known->second;
      }
      path_.push_back(stack);
    }
    return {};
  }

  StackTable& stacks_;
  ReplaceFrame replace_;
  Map<uint32_t, RewrittenStack, "rewritten stacks"> rewritten_;
  std::vector<StackId> path_;
};

}  // namespace

void RewriteStacks(Profile& profile, std::span<Thread* const> threads,
                   ReplaceFrame replace) {
  constexpr int64_t kLatest = INT64_MAX - 1;
  StackRewriter rewriter(profile.stacks, replace);
  for (Thread* thread : threads) {
    Samples& samples = thread->samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      samples.stacks[row] = rewriter.Rewrite(
          samples.stacks[row],
          samples.times_ns.empty() ? kLatest : samples.times_ns[row]);
    }
  }
}

std::vector<FrameId> SampledFrames(const Profile& profile,
                                   std::span<Thread* const> threads) {
  std::vector<bool> seen_stacks(profile.stacks.size());
  std::vector<bool> seen_frames(profile.frames.size());
  std::vector<FrameId> frames;
  seen_stacks[Index(StackId::kEmpty)] = true;
  for (const Thread* thread : threads) {
    for (StackId stack : thread->samples.stacks) {
      for (; !seen_stacks[Index(stack)]; stack = profile.stacks.parent(stack)) {
        seen_stacks[Index(stack)] = true;
        const FrameId frame = profile.stacks.frame(stack);
        if (!seen_frames[Index(frame)]) frames.push_back(frame);
        seen_frames[Index(frame)] = true;
      }
    }
  }
  return frames;
}

std::vector<Thread*> AllThreads(Profile& profile) {
  std::vector<Thread*> threads;
  threads.reserve(profile.threads.size());
  for (Thread& thread : profile.threads) threads.push_back(&thread);
  return threads;
}

}  // namespace tickwell
