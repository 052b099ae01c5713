// Takes a sample of the calling thread into its ring. All of it is signal-safe.

#pragma once

#include <ucontext.h>

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/record/thread_state.h"
#include "profiler/unwind/registers.h"

namespace tickwell {

struct SampleRequest {
  const ucontext_t* context = nullptr;
  unwind::Registers registers;  // Used if there is no context.
  int64_t weight_ns = 0;
  SampledBlock block;
  TickSource source = TickSource::kClock;
};

// Does nothing unless a profile is running. Returns whether the ring is filling
// up.
SIGNAL_SAFE bool TakeSample(ThreadState& thread, const SampleRequest& request);

// Walks `stack` if a tick is waiting for that.
SIGNAL_SAFE void ReachSafepoint(ThreadState& thread, const StackView& stack);

// Lets `reader` read the thread's native stack directly, from `sp` up.
SIGNAL_SAFE void TrustStack(const ThreadState& thread, uintptr_t sp,
                            unwind::SafeReader& reader);

}  // namespace tickwell
