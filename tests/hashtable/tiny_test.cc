#include <gtest/gtest.h>

#include <memory_resource>

#include "tickwell/hashtable/flat_map.h"
#include "tickwell/hashtable/flat_set.h"

namespace tickwell {
namespace {

template <template <typename, typename, typename, typename, TableMode>
          typename Map>
using Plain = Map<uint64_t, uint64_t, DefaultTraits<uint64_t>,
                  std::allocator<int>, TableMode::kPlain>;
static_assert(sizeof(Plain<FlatMap>) == 24 && sizeof(Plain<OrderedMap>) == 24);
static_assert(sizeof(Plain<SmallMap>) == 24);

// A global table must work in constructors that run before its own would.
constinit FlatMap<int, int> global_map;
constinit SmallSet<int> global_set;

TEST(TinyTableTest, FillsThreeSevenAndFifteenSlotsInTurn) {
  Plain<FlatMap> table;
  table.set_salt(1);
  EXPECT_EQ(table.allocated_bytes(), 0u);
  for (uint64_t size = 1; size <= 15; ++size) {
    table[size] = size;
    ASSERT_EQ(table.capacity(), size <= 3 ? 3u : size <= 7 ? 7u : 15u);
    ASSERT_EQ(table.allocated_bytes(), 32 + 16 * table.capacity());
    for (uint64_t key = 0; key <= 16; ++key)
      ASSERT_EQ(table.contains(key), key >= 1 && key <= size);
  }
}

TEST(TinyTableTest, AFullShortTableNeitherGrowsNorMovesAtASteadySize) {
  FlatSet<int> set = {0, 1, 2};
  const int* kept = &*set.find(0);
  for (int key = 1; key < 600; ++key) {
    set.erase(key);
    set.insert(key + 2);
  }
  const FlatSet<int> moved = std::move(set);
  EXPECT_EQ(moved.capacity(), 3u);
  EXPECT_EQ(&*moved.find(0), kept);
}

TEST(TinyTableTest, ASmallMapAllocatesOnlyForASecondElement) {
  using Text = std::string;
  SmallMap<Text, Text> map;
  map.reserve(1);
  map["a"] = Text(40, 'v');
  map.rekey([](const Text& key) { return key + key; });
  map.rehash();
  auto other = map;
  swap(map, other);
  EXPECT_EQ(map.allocated_bytes() + other.allocated_bytes(), 0u);
  map.try_emplace("b", map.at("aa"));
  EXPECT_EQ(map.capacity(), 3u);
  EXPECT_EQ(map.at("b"), Text(40, 'v'));
  swap(map, other);
  EXPECT_EQ(other.at("aa"), map.at("aa"));
  EXPECT_EQ(map.erase(map.begin()), map.end());
  EXPECT_FALSE(map.contains("aa"));
}

TEST(TinyTableTest, ASmallSetKeepsItsElementWhenItCannotAllocate) {
  SmallSet<int, DefaultTraits<int>, std::pmr::polymorphic_allocator<int>> set(
      std::pmr::null_memory_resource());
  set.insert(1);
  EXPECT_THROW(set.insert(2), std::bad_alloc);
  EXPECT_EQ(set.to_vector(), std::vector{1});
}

}  // namespace
}  // namespace tickwell
