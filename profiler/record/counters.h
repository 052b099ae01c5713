// What the recorder loses, cuts or otherwise counts. Profiles carry each count
// with its name and description.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "profiler/base/signal_safe.h"
#include "profiler/model/ids.h"
#include "profiler/model/profile.h"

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
  kThreadsOnTimer,
  kThreadsUnsampled,
  kOutOfMemory,
  kOverLimit,
  kMarkersDropped,
  kMistakes,
  kUnsampledCpuNs,
};
inline constexpr size_t kCountKinds = Index(Count::kUnsampledCpuNs) + 1;

struct Counts {
  std::array<uint64_t, kCountKinds> values = {};

  uint64_t& operator[](Count count) { return values[Index(count)]; }
  uint64_t operator[](Count count) const { return values[Index(count)]; }
  Counts& operator+=(const Counts& other);
};

// Any thread adds; the collector takes.
class SharedCounts {
 public:
  SIGNAL_SAFE void Add(Count count, uint64_t amount = 1) {
    values_[Index(count)].fetch_add(amount, std::memory_order_relaxed);
  }
  void MoveInto(Counts& total);

 private:
  std::array<std::atomic<uint64_t>, kCountKinds> values_ = {};
};

// For what belongs to no sampled thread.
SIGNAL_SAFE SharedCounts& ProcessCounts();

std::vector<Counter> DescribeCounts(const Counts& counts);

// An embedder's mistake is counted, and told to the handler if there is one.
void SetMistakeHandler(void (*handler)(void*, const char*), void* user);
void ReportMistake(const char* message);

}  // namespace tickwell
