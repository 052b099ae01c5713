// AllocationSampler chooses which allocations become samples, and remembers
// those blocks until they are freed.
//
// A heap's bytes are laid end to end, with sampling points at random gaps of a
// half to one and a half intervals, which cannot fall in step with a loop. A
// block weighs the gaps that end in it. So its expected weight is its size, and
// a heap's total is right to within one gap.
//
// Threads: any, each with a heap that no other is using.

#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "profiler/base/tables.h"
#include "runtime/include/watch_protocol.h"
#include "tickwell/tickwell.h"

namespace tickwell {

struct SampledHeap : tw_heap {
  uint64_t seed = 0;
  uint64_t gap_bytes = 0;   // The whole of the gap that is being counted down.
  uint32_t generation = 0;  // Of the interval that its countdown is for.
};

// AllocationSampler::Weigh, for a countdown that has yet to count the bytes.
uint64_t WeighBytes(preload::Countdown& countdown, uint64_t bytes,
                    uint32_t interval);

class AllocationSampler {
 public:
  SampledHeap MakeHeap();

  // Zero stops the sampling, and forgets every block. One thread at a time.
  void SetInterval(uint32_t bytes);

  // For a block that took the heap's countdown below zero. Sets the countdown
  // again, and returns the block's weight, which is zero if it is no sample.
  uint64_t Weigh(SampledHeap& heap, uint64_t bytes) const;

  // Each returns the serial of a block that is now gone, or zero: for Track and
  // a move, one that lay at the new address and was never reported as freed.
  uint64_t Track(uintptr_t address, uint64_t& serial);
  uint64_t Move(uintptr_t from, uintptr_t to);

  std::mutex& mutex_for_fork() { return mutex_; }

 private:
  uint64_t Place(uintptr_t address, uint64_t serial);
  uint64_t Remove(uintptr_t address);

  std::atomic<uint32_t> interval_ = 0;
  std::atomic<uint32_t> generation_ = 0;
  std::atomic<uint64_t> heaps_made_ = 0;

  std::mutex mutex_;
  Map<uintptr_t, uint64_t, "sampled blocks"> serials_;
  Map<uintptr_t, uint64_t, "sampled blocks by bit"> counts_;
  uint64_t last_serial_ = 0;
};

}  // namespace tickwell
