// What the recorder loses, cuts or otherwise counts. Profiles carry each count
// with its name and description.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <new>
#include <string>

#include "profiler/base/signal_safe.h"
#include "profiler/model/ids.h"

namespace tickwell {

enum class Count : uint8_t {
  kTicks,
  kEmptyTicks,
  kSamples,
  kReadCalls,
  kRingFull,
  kThrottled,
  kThreadBusy,
  kThreadUnknown,
  kTruncated,
  kUnwindFailed,
  kShadowStackFull,
  kWalkerDeclined,
  kSafepointMissed,
  kUnnamedFrames,
  kBlockedUnreadable,
  kInexact,
  kThreadsOnTimer,
  kThreadsUnsampled,
  kOutOfMemory,
  kOverLimit,
  kMarkersDropped,
  kMistakes,
  kStrayAddresses,
  kDeoptimizationsDropped,
  kEventsDropped,
  kDamagedRecords,
  kStrangers,
  kBlocksUntracked,
  kBytesLeftToRuntime,
  kUnsampledCpuNs,
};
inline constexpr size_t kCountKinds = Index(Count::kUnsampledCpuNs) + 1;

struct Counts {
  std::array<uint64_t, kCountKinds> values = {};

  uint64_t& operator[](Count count) { return values[Index(count)]; }
  uint64_t operator[](Count count) const { return values[Index(count)]; }
  Counts& operator+=(const Counts& other);
};

// Counts a lack of memory instead of throwing it.
template <typename Work>
void CountingOutOfMemory(Counts& counts, Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    ++counts[Count::kOutOfMemory];
  }
}

// Any thread adds; one reader, which may be in another process, takes.
class SharedCounts {
 public:
  SIGNAL_SAFE void Add(Count count, uint64_t amount = 1) {
    values_[Index(count)].fetch_add(amount, std::memory_order_relaxed);
  }
  void Add(const Counts& counts);
  void MoveInto(Counts& total);

 private:
  std::array<std::atomic<uint64_t>, kCountKinds> values_ = {};
};

}  // namespace tickwell
