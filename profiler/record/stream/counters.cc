#include "profiler/record/stream/counters.h"

#include <new>

namespace tickwell {

Counts& Counts::operator+=(const Counts& other) {
  for (size_t i = 0; i < kCountKinds; ++i) values[i] += other.values[i];
  return *this;
}

void SharedCounts::Add(const Counts& counts) {
  for (size_t i = 0; i < kCountKinds; ++i) {
    if (counts.values[i] != 0) Add(static_cast<Count>(i), counts.values[i]);
  }
}

void SharedCounts::MoveInto(Counts& total) {
  for (size_t i = 0; i < kCountKinds; ++i) {
    if (values_[i].load(std::memory_order_relaxed) == 0) continue;
    total.values[i] += values_[i].exchange(0, std::memory_order_relaxed);
  }
}

}  // namespace tickwell
