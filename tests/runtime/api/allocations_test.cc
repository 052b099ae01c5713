#include <random>
#include <thread>

#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

enum Column { kAllocated, kLive, kObjects, kLiveObjects };

class AllocationsTest : public ::testing::Test {
 protected:
  static tw::Profile StartCounting(uint32_t interval,
                                   tw_profile_options options = {}) {
    options.mode = TW_MODE_ALLOC;
    options.allocation_interval = interval;
    return tw::StartProfile(options);
  }

  // Blocks are never touched, so they need not exist.
  const void* Allocate(char letter, size_t bytes) {
    const tw::ScopedFrame frame(letters_.stack.get(), letter);
    const void* block = reinterpret_cast<void*>(next_address_ += 48);
    tw_allocated(heap_.get(), block, bytes);
    return block;
  }

  static double Sum(const Findings& found, Column column, const char* letter) {
    double sum = 0;
    for (const Findings by = Findings(found.profile(), column);
         const Findings::Row& row : by.rows()) {
      if (std::count(row.names.begin(), row.names.end(), letter) != 0)
        sum += row.weight;
    }
    return sum;
  }

  const LetterVm letters_;
  const tw::Heap heap_ = tw::CreateHeap();
  uintptr_t next_address_ = 1 << 20;
};

TEST_F(AllocationsTest, AgreesWithAListOfBlocksWhenEachIsSampled) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    std::mt19937_64 random(seed);
    const Scratch scratch;
    const std::string path = scratch.Path("live.tw");
    const tw::Profile profile = StartCounting(
        1, {.path = path.c_str(),
            .flags = seed % 2 == 0 ? 0 : uint32_t{TW_PROFILE_NO_THREAD}});
    std::vector<std::pair<const void*, size_t>> live;
    double allocated = 0;
    for (int step = 0; step < 3000; ++step) {
      if (live.empty() || random() % 2 == 0) {
        const size_t bytes = 2 + random() % 1000;
        live.emplace_back(Allocate('a', bytes), bytes);
        allocated += bytes;
        continue;
      }
      std::swap(live[random() % live.size()], live.back());
      if (random() % 3 == 0) {
        // Some share a bit of the filter.
        const void* to = reinterpret_cast<void*>(uintptr_t(step + 1) << 32);
        tw_moved(heap_.get(), std::exchange(live.back().first, to), to);
      } else {
        tw_freed(heap_.get(), live.back().first);
        live.pop_back();
      }
    }
    double live_bytes = 0;
    for (const auto& block : live) live_bytes += block.second;
    for (const Findings& found : {Finish(profile), Findings::OfFile(path)}) {
      EXPECT_EQ(Sum(found, kAllocated, "a"), allocated);
      EXPECT_EQ(Sum(found, kLive, "a"), live_bytes);
      EXPECT_EQ(Sum(found, kLiveObjects, "a"), live.size());
    }
    EXPECT_FALSE(tw_may_be_sampled(heap_.get(), live.back().first));
  }
}

TEST_F(AllocationsTest, SizesThatRepeatInStepWithTheIntervalAreUnbiased) {
  const tw::Profile profile = StartCounting(4096);
  constexpr int kTurns = 8000;
  for (int turn = 0; turn < kTurns; ++turn) {
    Allocate('s', 1024);
    tw_freed(heap_.get(), Allocate('m', 3072));
    if (turn % 100 == 0) Allocate('h', 1 << 20);
  }
  const Findings found = Finish(profile);
  EXPECT_NEAR(Sum(found, kAllocated, "s") / (1024 * kTurns), 1, 0.12);
  EXPECT_NEAR(Sum(found, kAllocated, "m") / (3072 * kTurns), 1, 0.05);
  EXPECT_NEAR(Sum(found, kObjects, "m") / kTurns, 1, 0.05);
  EXPECT_EQ(Sum(found, kAllocated, "h"), 80 << 20);
  EXPECT_NEAR(found.weight(), 4096 * kTurns + (80 << 20), 1.5 * 4096);
  EXPECT_EQ(Sum(found, kLive, "s"), Sum(found, kAllocated, "s"));
  EXPECT_EQ(Sum(found, kLive, "m"), 0);
  EXPECT_EQ(found.Count("ring_full"), 0U);
}

TEST_F(AllocationsTest, HeapsThatLiveForLessThanAnIntervalAreUnbiased) {
  const tw::Profile profile = StartCounting(4096);
  constexpr int kHeaps = 16'000;
  for (int turn = 0; turn < kHeaps; ++turn) {
    tw_allocated(tw::CreateHeap().get(), &turn, 1024);
  }
  EXPECT_NEAR(Finish(profile).weight() / (1024 * kHeaps), 1, 0.08);
}

TEST_F(AllocationsTest, BytesAndTimeAreRecordedSideBySide) {
  const tw::Profile time = tw::StartProfile();
  const tw::Profile bytes = StartCounting(1);
  EXPECT_EQ(StartCounting(2), nullptr);
  const void* block = Allocate('a', 100);
  letters_.BurnIn('b', 100);
  std::thread([&] { tw_freed(tw::CreateHeap().get(), block); }).join();
  // First, since naming the other's frames takes time.
  EXPECT_GT(Finish(time).Total("b"), 0.5);
  const Findings found = Finish(bytes);
  EXPECT_EQ(found.weight(), 100);
  EXPECT_EQ(Sum(found, kLive, "a"), 0);
}

}  // namespace
}  // namespace tickwell::testing
