// Takes a sample of the calling thread.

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
  Wait wait = Wait::kNone;
  const void* subject = nullptr;  // A lock or a task.
  // For a release: where the lock was taken, if that is known.
  const unwind::Registers* acquirer = nullptr;
  // For a suspension: it has the frames, in place of the thread's stack.
  const StackView* task_stack = nullptr;
  bool leaves_stack = false;  // For ours, with every signal blocked.
};

// Does nothing unless the channel is sampling the thread.
SIGNAL_SAFE void TakeSample(ThreadState& thread, Channel& channel,
                            const SampleRequest& request);

// For a sample that the thread asks for in the course of its own work. It may
// be short of stack there. Not signal-safe.
void TakeSampleInCall(ThreadState& thread, Channel& channel,
                      SampleRequest request);

// Walks `stack` if a tick is waiting for that.
SIGNAL_SAFE void ReachSafepoint(ThreadState& thread, const StackView& stack);

}  // namespace tickwell
