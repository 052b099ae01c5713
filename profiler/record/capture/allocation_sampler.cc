#include "profiler/record/capture/allocation_sampler.h"

#include <algorithm>
#include <utility>

#include "profiler/record/os/linux_system.h"
#include "tickwell/hashtable/hash.h"

namespace tickwell {
namespace {

constexpr uintptr_t kFilterBits = 1 << 19;

// A bit is set while a sampled block's address maps to it, so nearly every free
// ends at one load. Neighbouring blocks share a cache line of it.
constinit uint64_t filter[kFilterBits / 64];

// As tw_may_be_sampled has it.
uintptr_t BitOf(uintptr_t address) { return address >> 4 & (kFilterBits - 1); }

void FlipBit(uintptr_t bit) {
  __atomic_fetch_xor(&filter[bit / 64], uint64_t{1} << bit % 64,
                     __ATOMIC_RELAXED);
}

uint64_t RandomBelow(SampledHeap& heap, uint64_t limit) {
  return HashValues(++heap.seed, limit) % limit;
}

int64_t NextGap(SampledHeap& heap, uint64_t interval) {
  const uint64_t spread = interval / 2;
  return heap.gap_bytes = interval - spread + RandomBelow(heap, 2 * spread + 1);
}

// As if the points had been there all along: a long gap is likelier to be the
// one that sampling starts in.
int64_t FirstGap(SampledHeap& heap, uint64_t interval) {
  while (true) {
    const auto place = static_cast<int64_t>(RandomBelow(heap, 2 * interval));
    if (place < NextGap(heap, interval)) return place;
  }
}

uint64_t CountDown(SampledHeap& heap, uint64_t bytes, uint64_t interval) {
  // It would surely hold a point, so it can stand for exactly itself.
  if (bytes > interval + interval / 2) return bytes;
  int64_t& countdown = heap.bytes_until_sample;
  uint64_t weight = 0;
  for (countdown -= bytes; countdown < 0;
       countdown += NextGap(heap, interval)) {
    weight += heap.gap_bytes;
  }
  return weight;
}

}  // namespace

uint64_t WeighBytes(preload::Countdown& countdown, uint64_t bytes,
                    uint32_t interval) {
  SampledHeap heap = {
      {.bytes_until_sample = static_cast<int64_t>(countdown.bytes_left)},
      HashValues(NowNs(), countdown.bytes_left),
      countdown.gap_bytes};
  if (heap.gap_bytes == 0) heap.bytes_until_sample = FirstGap(heap, interval);
  const uint64_t weight = CountDown(heap, bytes, interval);
  countdown = {static_cast<uint64_t>(heap.bytes_until_sample),
               static_cast<uint32_t>(heap.gap_bytes)};
  return weight;
}

SampledHeap AllocationSampler::MakeHeap() {
  return {{.size = sizeof(tw_heap),
           .sampled_bits = filter,
           .bit_mask = kFilterBits - 1},
          HashValues(NowNs(), ++heaps_made_)};
}

void AllocationSampler::SetInterval(uint32_t bytes) {
  if (interval_ == bytes) return;
  ++generation_;
  interval_ = bytes;
  if (bytes != 0) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [bit, count] : counts_) FlipBit(bit);
  counts_ = {};
  serials_ = {};
}

uint64_t AllocationSampler::Weigh(SampledHeap& heap, uint64_t bytes) const {
  int64_t& countdown = heap.bytes_until_sample;
  const uint64_t interval = interval_;
  if (interval == 0) {
    countdown = preload::kIdleGapBytes;
    return 0;
  }
  const uint32_t generation = generation_;
  countdown = std::exchange(heap.generation, generation) == generation
                  ? countdown + bytes
                  : FirstGap(heap, interval);
  return CountDown(heap, bytes, interval);
}

uint64_t AllocationSampler::Track(uintptr_t address, uint64_t& serial) {
  const std::lock_guard lock(mutex_);
  serial = ++last_serial_;
  return Place(address, serial);
}

uint64_t AllocationSampler::Move(uintptr_t from, uintptr_t to) {
  const std::lock_guard lock(mutex_);
  const uint64_t serial = Remove(from);
  return serial == 0 || to == 0 ? serial : Place(to, serial);
}

uint64_t AllocationSampler::Place(uintptr_t address, uint64_t serial) {
  // First, so that running out of memory leaves the two tables in step.
  serials_.reserve(serials_.size() + 1);
  counts_.reserve(counts_.size() + 1);
  const uint64_t replaced = Remove(address);
  serials_[address] = serial;
  if (counts_[BitOf(address)]++ == 0) FlipBit(BitOf(address));
  return replaced;
}

uint64_t AllocationSampler::Remove(uintptr_t address) {
  const auto found = serials_.find(address);
  if (found == serials_.end()) return 0;
  const uint64_t serial = found->second;
  serials_.erase(found);
  if (--counts_[BitOf(address)] == 0) {
    counts_.erase(BitOf(address));
    FlipBit(BitOf(address));
  }
  return serial;
}

}  // namespace tickwell
