// Takes a sample of the calling thread. All of it is signal-safe.

#pragma once

#include <ucontext.h>

#include "profiler/record/capture/thread_state.h"
#include "profiler/unwind/registers.h"

namespace tickwell {

struct SampleRequest {
  const ucontext_t* context = nullptr;
  unwind::Registers registers;  // Used if there is no context.
  int64_t weight_ns = 0;
  SampledBlock block;
  TickSource source = TickSource::kClock;
};

// Does nothing unless the channel is sampling the thread.
SIGNAL_SAFE void TakeSample(ThreadState& thread, Channel& channel,
                            const SampleRequest& request);

// Walks `stack` if a tick is waiting for that.
SIGNAL_SAFE void ReachSafepoint(ThreadState& thread, const StackView& stack);

}  // namespace tickwell
