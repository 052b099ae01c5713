// Fails one chosen allocation.

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <new>

#include "profiler/record/counters.h"
#include "profiler/record/safepoint_queue.h"

namespace {
int allocations_until_failure = -1;
}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes) {
  const bool fails =
      allocations_until_failure >= 0 && allocations_until_failure-- == 0;
  void* block = fails ? nullptr : std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept {
  std::free(block);
}
[[gnu::noinline]] void operator delete(void* block, size_t /*bytes*/) noexcept {
  std::free(block);
}

namespace tickwell {
namespace {

// A second release would read code that the first has unpinned.
TEST(OutOfMemoryTest, AWaitingTickIsReleasedOnceOrCounted) {
  const ThreadIdentity thread = {};
  const TickFrame frames[] = {RemarkFrame(Remark::kUnknown, 1)};
  const LabelOwner owners[] = {{LabelOwner::kThread, 1}};
  bool has_failed = true;
  int allocation = 0;
  for (; has_failed; ++allocation) {
    SCOPED_TRACE(allocation);
    CodeRegistry registry;
    std::array<int, 3> releases = {};
    SafepointQueue queue(registry,
                         [&](const ThreadIdentity&, const Tick& tick) {
                           ++releases.at(tick.header.time_ns);
                         });
    Tick tick = {.header = {.safepoint_stack = 1},
                 .frames = frames,
                 .label_owners = owners};
    for (; tick.header.time_ns < 3; ++tick.header.time_ns)
      queue.Hold(thread, tick);

    allocations_until_failure = allocation;
    EXPECT_NO_THROW(queue.Complete(tick, 100));
    has_failed = allocations_until_failure < 0;
    allocations_until_failure = -1;
    queue.GiveUpBefore(INT64_MAX);

    Counts counts;
    ProcessCounts().MoveInto(counts);
    EXPECT_EQ(counts[Count::kOutOfMemory], has_failed ? 1U : 0U);
    EXPECT_EQ(std::ranges::max(releases), 1);
    EXPECT_EQ(std::ranges::count(releases, 0), has_failed ? 1 : 0);
  }
  EXPECT_GT(allocation, 1);
}

TEST(OutOfMemoryTest, AMistakeHandlerCanStillBeRemoved) {
  int calls = 0;
  SetMistakeHandler([](void* user, const char*) { ++*static_cast<int*>(user); },
                    &calls);
  ReportMistake("heard");
  allocations_until_failure = 0;
  SetMistakeHandler(nullptr, nullptr);
  allocations_until_failure = -1;
  ReportMistake("not heard");
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace tickwell
