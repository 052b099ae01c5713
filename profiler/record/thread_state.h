// ThreadState is what the recorder knows of one of the host's threads.
//
// It is freed only once its thread has ended or let go of it, so the thread and
// its signal handler may always use their own.

#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string>

#include "profiler/base/signal_safe.h"
#include "profiler/record/counters.h"
#include "profiler/record/linux_clock.h"
#include "profiler/record/overhead_budget.h"
#include "profiler/record/sample_buffers.h"
#include "profiler/record/session.h"
#include "profiler/record/vm_stack.h"

namespace tickwell {

struct ThreadState {
  ThreadState(pid_t thread_id, uint64_t serial)
      : tid(thread_id),
        stacks(serial),
        identity{serial, static_cast<uint64_t>(thread_id)} {}

  pid_t tid;

  // The thread's own, and its handler's.
  tw_thread api = {.size = sizeof(tw_thread)};
  StackChain stacks;
  unwind::AddressRange native_stack;
  OverheadBudget budget;
  std::atomic<int64_t> skipped_ns = 0;  // Goes to the next sample.
  std::atomic<bool> is_registered = false;
  bool has_labels = false;

  // Between the handler and the collector. The handler sets `is_busy` before it
  // reads `buffers`, so the collector can take them away and wait.
  std::atomic<bool> is_busy = false;
  std::atomic<SampleBuffers*> buffers = nullptr;
  std::atomic<uint32_t> overhead_percent = 0;
  SharedCounts counts;
  ThreadClock clock;

  // Under the ThreadTable's lock.
  std::string given_name;
  bool has_exited = false;
  bool was_armed = false;
  bool was_offered_perf = false;
  uint32_t directory_slot = 0;
  std::atomic<bool> name_changed = false;

  // The collector's.
  ThreadIdentity identity;
  int64_t next_name_check_ns = 0;
  int64_t name_check_gap_ns = 0;
};

// Null if the recorder does not know the calling thread.
SIGNAL_SAFE ThreadState* CurrentThread();
// Null likewise. Nothing keeps another thread's state alive.
SIGNAL_SAFE ThreadState* FindThread(pid_t tid);

// The directory is how a thread that the collector found comes to know its
// state. One thread at a time may change it.
bool AddToDirectory(ThreadState& thread);
void RemoveFromDirectory(const ThreadState& thread);
void SetCurrentThread(ThreadState* thread);

}  // namespace tickwell
