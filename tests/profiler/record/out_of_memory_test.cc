// Fails one chosen allocation.

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <new>

#include "profiler/record/capture/mistakes.h"
#include "profiler/record/code/entry_table.h"
#include "profiler/record/replay/safepoint_queue.h"
#include "profiler/record/stream/counters.h"
#include "tickwell/tickwell.hpp"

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
  const RawFrame frames[] = {RemarkFrame(Remark::kUnknown, 1).raw};
  const uintptr_t places[] = {1};
  const LabelOwner owners[] = {{LabelOwner::kThread, 1}};
  bool has_failed = true;
  int allocation = 0;
  for (; has_failed; ++allocation) {
    SCOPED_TRACE(allocation);
    CodeRegistry registry;
    std::array<int, 3> releases = {};
    Counts counts;
    SafepointQueue queue(registry, counts, [&](const Tick& tick) {
      ++releases.at(tick.header.time_ns);
    });
    Tick tick = {.header = {.safepoint_stack = 1},
                 .frames = frames,
                 .places = places,
                 .label_owners = owners};
    for (; tick.header.time_ns < 3; ++tick.header.time_ns) queue.Hold(tick);

    allocations_until_failure = allocation;
    EXPECT_NO_THROW(queue.Complete(tick, 100));
    has_failed = allocations_until_failure < 0;
    allocations_until_failure = -1;
    queue.GiveUpBefore(INT64_MAX);

    EXPECT_EQ(counts[Count::kOutOfMemory], has_failed ? 1U : 0U);
    EXPECT_EQ(std::ranges::max(releases), 1);
    EXPECT_EQ(std::ranges::count(releases, 0), has_failed ? 1 : 0);
  }
  EXPECT_GT(allocation, 1);
}

TEST(OutOfMemoryTest, AKnownCodeEntryIsInternedWithoutAllocating) {
  const FunctionInfo function = {.name = std::string(100, 'n'),
                                 .resource = std::string(100, 'r'),
                                 .line = 3};
  EntryTable table;
  const EntryRef first = table.Intern(function, {});
  allocations_until_failure = 0;
  EntryRef second;
  EXPECT_NO_THROW(second = table.Intern(function, {}));
  allocations_until_failure = -1;
  EXPECT_EQ(second, first);
}

TEST(OutOfMemoryTest, ARowIsAddedWholeOrNotAtAll) {
  int allocation = 0;
  for (bool has_failed = true; has_failed; ++allocation) {
    Samples samples;
    samples.Append({.time_ns = 1}, std::array{1.0, 2.0});
    allocations_until_failure = allocation;
    try {
      samples.Append({.time_ns = 2}, std::array{3.0, 4.0});
      has_failed = false;
    } catch (const std::bad_alloc&) {
      has_failed = true;
    }
    allocations_until_failure = -1;
    for (const size_t rows :
         {samples.stacks.size(), samples.times_ns.size(), samples.ticks.size(),
          samples.vm_states.size(), samples.labels.size(),
          samples.weights[0].size(), samples.weights[1].size()}) {
      EXPECT_EQ(rows, has_failed ? 1U : 2U) << allocation;
    }
  }
  EXPECT_GT(allocation, 7);
}

// A runtime frees a function once it has retired the id, whatever the status.
TEST(OutOfMemoryTest, ARetiredIdIsNeverDescribed) {
  static bool is_freed = false;
  const auto describe = [](void*, uint64_t, const void*, size_t,
                           tw_function* function) {
    EXPECT_FALSE(is_freed);
    function->name = "f";
    return 1;
  };
  const auto walk = [](void*, void*, tw_walk*) { return TW_WALK_AT_SAFEPOINT; };
  for (void* context :
       {static_cast<void*>(nullptr), static_cast<void*>(&is_freed)}) {
    int allocation = 0;
    for (bool has_failed = true; has_failed; ++allocation) {
      SCOPED_TRACE(allocation);
      const tw::Vm vm = tw::CreateVm({.walk = walk, .describe = describe});
      const tw::Stack stack =
          tw::CreateStack(vm.get(), {.context = context, .shadow_capacity = 1});
      const tw::Profile profile = tw::StartProfile(
          {.flags = TW_PROFILE_NO_THREAD, .engine = TW_ENGINE_MANUAL});
      ASSERT_EQ(tw_stack_enter(stack.get()), TW_OK);
      is_freed = false;
      tw_push(stack.get(), 1);
      ASSERT_EQ(tw_sample(nullptr, 1), TW_OK);
      tw_pop(stack.get());

      allocations_until_failure = allocation;
      tw_function_retire(vm.get(), 1);
      has_failed = allocations_until_failure < 0;
      allocations_until_failure = -1;
      is_freed = true;
    }
    EXPECT_GT(allocation, 2);
  }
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
