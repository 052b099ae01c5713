// ThreadState is what the recorder knows of one of the host's threads.
//
// It is reused only once its thread has ended or let go of it, so the thread
// and its signal handler may always use their own. Its memory is never
// unmapped, and is not from the heap: a process that is only recorded allocates
// nothing.

#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>

#include "profiler/record/capture/channel.h"
#include "profiler/record/capture/overhead_budget.h"
#include "profiler/record/capture/sample_buffers.h"
#include "profiler/record/capture/vm_stack.h"
#include "profiler/record/os/linux_clock.h"
#include "tickwell/tickwell.h"

namespace tickwell {

// One channel's share of a thread.
struct Tap {
  // The handler sets the thread's `is_busy` before it reads this, so another
  // thread can take the buffers away and wait.
  std::atomic<SampleBuffers*> buffers = nullptr;
  std::atomic<int64_t> skipped_ns = 0;  // Goes to the next sample.
  OverheadBudget budget;
  ThreadClock clock;

  // Under the ThreadTable's lock.
  bool was_armed = false;
  bool was_offered_perf = false;
};

struct ThreadState {
  ThreadState(pid_t tid, uint64_t serial)
      : key{serial, static_cast<uint64_t>(tid)}, stacks(serial) {}

  SIGNAL_SAFE Tap& tap(ChannelId id) { return taps[Index(id)]; }
  SIGNAL_SAFE pid_t tid() const { return key.tid; }

  ThreadKey key;

  // The thread's own, and its handler's.
  tw_thread api = {.size = sizeof(tw_thread)};
  StackChain stacks;
  unwind::AddressRange native_stack;
  // While not zero, the frames below this address are left out of samples.
  std::atomic<uintptr_t> hidden_below = 0;
  std::atomic<bool> is_busy = false;
  std::atomic<bool> is_registered = false;
  bool has_labels = false;
  bool has_name = false;

  bool has_exited = false;  // Under the ThreadTable's lock.
  uint32_t slot = 0;
  // Of short waits for locks, for each kind of tick that is about one.
  std::array<int64_t, 4> unsampled_lock_ns = {};
  std::array<Tap, kClockOwners> taps;
};

// Null if the recorder does not know the calling thread.
SIGNAL_SAFE ThreadState* CurrentThread();
// Null likewise. Nothing keeps another thread's state from being reused.
SIGNAL_SAFE ThreadState* FindThread(pid_t tid);
void SetCurrentThread(ThreadState* thread);

// One thread at a time may call the rest.

// Null if there are too many threads, or memory is short.
ThreadState* MakeThreadState(pid_t tid, uint64_t serial);
void FreeThreadState(ThreadState& thread);
// FindThread then finds it under `tid`, or not at all if that is zero.
void ListThreadAs(const ThreadState& thread, pid_t tid);

uint32_t ThreadSlotLimit();
// Null if the slot is free.
ThreadState* ThreadInSlot(uint32_t slot);

template <typename Visit>
void ForEachThreadState(Visit visit) {
  for (uint32_t slot = 0; slot < ThreadSlotLimit(); ++slot) {
    if (ThreadState* thread = ThreadInSlot(slot)) visit(*thread);
  }
}

}  // namespace tickwell
