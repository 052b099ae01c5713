#include <gtest/gtest.h>
#include <sys/mman.h>

#include <memory_resource>
#include <numeric>

#include "tickwell/hashtable/flat_set.h"

namespace tickwell {
namespace {

template <typename Traits = DefaultTraits<int>,
          typename Allocator = std::allocator<int>>
using CheckedSet = FlatSet<int, Traits, Allocator, TableMode::kChecked>;

CheckedSet<> Numbers(int count, uint64_t salt = 1) {
  CheckedSet<> set;
  set.set_salt(salt);
  for (int i = 0; i < count; ++i) set.insert(i);
  return set;
}

TEST(VmTableTest, APreparedInsertionHashesOnce) {
  struct Counting : DefaultTraits<int> {
    uint64_t Hash(int key) const { return ++*calls, key; }
    int* calls;
  };
  int calls = 0;
  FlatSet<int, Counting, std::allocator<int>, TableMode::kPlain> set(
      10, Counting{.calls = &calls});
  const auto prepared = set.find_or_prepare(5);
  ASSERT_FALSE(prepared.found());
  EXPECT_EQ(*set.insert_at(prepared, 5), 5);
  EXPECT_EQ(calls, 1);
  EXPECT_FALSE(set.insert_or_get(5, []() -> int { throw 0; }).second);
}

TEST(VmTableTest, OrderDiffersBetweenTablesUnlessTheSaltIsFixed) {
  EXPECT_EQ(Numbers(200, 7).to_vector(), Numbers(200, 7).to_vector());
  EXPECT_NE(Numbers(200, 7).to_vector(), Numbers(200, 8).to_vector());
  const std::vector<int> keys = Numbers(200).to_vector();
  EXPECT_NE(CheckedSet<>(keys.begin(), keys.end()).to_vector(),
            CheckedSet<>(keys.begin(), keys.end()).to_vector());
}

TEST(VmTableTest, CopyingInIterationOrderIsLinearEvenWithOneSalt) {
  const CheckedSet<> source = Numbers(200'000);
  for (const uint64_t salt : {1, 2}) {
    CheckedSet<> copy = Numbers(0, salt);
    for (const int key : source) copy.insert(key);
    EXPECT_LT(copy.stats().insertions.groups_passed, source.size());
  }
}

TEST(VmTableTest, ChurnNeitherGrowsNorSlowsATable) {
  // Half full, nearly full, and as full as it gets.
  for (const int live : {1000, 1600, 1792}) {
    CheckedSet<> set = Numbers(0);
    set.set_load_factors(0, 1);
    for (int i = 0; i < live; ++i) set.insert(i);
    const size_t capacity = set.capacity();
    constexpr int kPairs = 100'000;
    for (int i = 0; i < kPairs; ++i) {
      ASSERT_EQ(set.erase(i), 1u);
      set.insert(i + live);
    }
    const TableStats stats = set.stats();
    EXPECT_EQ(set.capacity(), capacity);
    EXPECT_LT(stats.insertions.groups_passed,
              (live == 1792 ? 2u : 1u) * kPairs);
    EXPECT_LT(stats.other_rebuilds * live, 10u * kPairs);
    EXPECT_EQ(stats.deleted, set.num_deleted());
    EXPECT_TRUE(Judge(stats).healthy) << live << Judge(stats).text;
  }
}

TEST(VmTableTest, CountsDeletedSlotsUntilARehash) {
  struct Constant : DefaultTraits<int> {
    static uint64_t Hash(int) { return 0; }
  };
  FlatSet<int, Constant> set;
  for (int i = 0; i < 20; ++i) set.insert(i);
  set.erase(*set.find(0));   // From the full group, which lookups must pass.
  set.erase(*set.find(19));  // From the last group, where they end.
  EXPECT_EQ(set.num_occupied(), 18u);
  EXPECT_EQ(set.num_deleted(), 1u);
  EXPECT_EQ(set.num_unused(), 11u);
  set.rehash();
  EXPECT_EQ(set.num_deleted(), 0u);
}

TEST(VmTableTest, KeepsItsLoadBetweenTheFactors) {
  CheckedSet<> set;
  set.set_load_factors(0.15f, 0.5f);
  for (int i = 0; i < 1000; ++i) {
    set.insert(i);
    ASSERT_LE(set.load_factor(), 0.5f);
  }
  erase_if(set, [](int key) { return key >= 50; });
  set.insert(-1);
  EXPECT_EQ(set.capacity(), 120u);
}

TEST(VmTableTest, KeepsTheLoadFactorsThatItIsGiven) {
  CheckedSet<> set;
  EXPECT_EQ(set.max_load_factor(), 0.875f);
  set.set_load_factors(0.15f, 0.73f);
  EXPECT_EQ(set.min_load_factor(), 0.15f);
  EXPECT_EQ(CheckedSet<>(set).max_load_factor(), 0.73f);
  set.set_load_factors(-1, 2);
  EXPECT_EQ(set.min_load_factor(), 0);
  EXPECT_EQ(set.max_load_factor(), 14.0f / 15);
  EXPECT_EQ(set.allocated_bytes(), 0u);
}

TEST(VmTableTest, ReservedRoomOutlastsTheLowLoadFactorButNotTheHigh) {
  CheckedSet<> set;
  set.set_load_factors(0.2f, 0.5f);
  set.reserve(900);
  const auto first = set.insert(0).first;
  for (int i = 1; i < 900; ++i) set.insert(i);
  EXPECT_EQ(&*first, &*set.find(0));
  for (int i = 900; i < 1200; ++i) {
    set.insert(i);
    ASSERT_LE(set.load_factor(), 0.5f);
  }
}

TEST(VmTableTest, ABatchFindsWhatSingleLookupsFind) {
  std::vector<int> queries(100);
  std::iota(queries.begin(), queries.end(), -20);
  for (const int size : {0, 50}) {
    const CheckedSet<> set = Numbers(size);
    size_t next = 0;
    set.find_batch(queries, [&](size_t index, auto found) {
      EXPECT_EQ(index, next++);
      EXPECT_TRUE(found == set.find(queries[index]));
    });
    EXPECT_EQ(next, queries.size());
  }
}

TEST(VmTableTest, AFrozenTableWorksInReadOnlyMemory) {
  using ArenaSet =
      CheckedSet<DefaultTraits<int>, std::pmr::polymorphic_allocator<int>>;
  constexpr size_t kBytes = 1 << 16;
  void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::pmr::monotonic_buffer_resource arena(pages, kBytes);
  auto* set = new (arena.allocate(sizeof(ArenaSet))) ArenaSet(&arena);
  for (int i = 0; i < 500; ++i) set->insert(i);
  set->freeze();
  ASSERT_EQ(mprotect(pages, kBytes, PROT_READ), 0);
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(set->contains(i), i < 500);
  EXPECT_EQ(std::accumulate(set->begin(), set->end(), 0), 499 * 250);
  EXPECT_EQ(set->stats().hits.count + set->stats().misses.count, 0u);
  ASSERT_EQ(mprotect(pages, kBytes, PROT_READ | PROT_WRITE), 0);
  std::destroy_at(set);
  munmap(pages, kBytes);
}

TEST(VmTableDeathTest, MisuseIsNamed) {
  CheckedSet<> set = Numbers(3);
  const auto held = set.find(1);
  EXPECT_DEATH((set.insert(9), set.erase(held)), "used after an insertion");
  EXPECT_DEATH((set.erase(1), set.erase(held)), "has been erased");
  EXPECT_DEATH(set.erase(set.end()), "end.. was used");
  EXPECT_DEATH(set.insert_or_get(8, [&] { return *set.insert(8).first; }),
               "changed between");
  EXPECT_DEATH(set.insert_at(set.find_or_prepare(8), 9), "does not hash like");
  EXPECT_DEATH(set.insert_at(set.find_or_prepare(1), 1), "is present");
  set.freeze();
  EXPECT_DEATH(set.erase(1), "frozen");
  EXPECT_DEATH(set.insert(9), "frozen");
}

}  // namespace
}  // namespace tickwell
