#include <gtest/gtest.h>

#include <memory_resource>

#include "tickwell/hashtable/flat_map.h"
#include "tickwell/hashtable/flat_set.h"
#include "tickwell/hashtable/mimalloc_allocator.h"

namespace tickwell {
namespace {

using Names = FlatMap<std::string, std::string>;
static_assert(std::forward_iterator<Names::iterator>);
static_assert(std::forward_iterator<OrderedSet<int>::const_iterator>);
static_assert(std::is_nothrow_move_constructible_v<Names>);

TEST(TableInterfaceTest, OffersTheStandardMembers) {
  Names names = {{"a", "1"}, {"a", "2"}};
  EXPECT_FALSE(names.emplace("a", "3").second);
  EXPECT_TRUE(names.insert(std::pair("b", "4")).second);
  EXPECT_TRUE(names
                  .emplace(std::piecewise_construct, std::tuple(2, 'c'),
                           std::tuple(2, '5'))
                  .second);
  EXPECT_FALSE(names.insert_or_assign("b", "6").second);
  EXPECT_EQ(names.try_emplace(names.end(), "d", "7")->second, "7");
  EXPECT_EQ(names, (Names{{"a", "1"}, {"b", "6"}, {"cc", "55"}, {"d", "7"}}));
  EXPECT_THROW(names.at("e"), std::out_of_range);
  EXPECT_THROW(names.reserve(~size_t{0}), std::length_error);

  Names other = {{"a", "8"}, {"e", "9"}};
  names.merge(other);
  EXPECT_EQ(other, (Names{{"a", "8"}}));
  swap(names, other);
  EXPECT_EQ(other.at("e"), "9");
  const auto [first, last] = other.equal_range("e");
  other.erase(first, last);
  EXPECT_EQ(other.size(), 4u);
  EXPECT_EQ(other.count("e"), 0u);
}

TEST(TableInterfaceTest, HoldsMoveOnlyKeysAndValues) {
  FlatMap<std::unique_ptr<int>, std::unique_ptr<int>> table;
  for (int i = 0; i < 100; ++i) {
    table.emplace(std::make_unique<int>(i), std::make_unique<int>(-i));
  }
  const auto moved = std::move(table);
  EXPECT_EQ(moved.size(), 100u);
  for (const auto& [key, value] : moved) EXPECT_EQ(*moved.at(key), -*key);
}

TEST(TableInterfaceTest, ArgumentsMayReferToElementsAcrossGrowth) {
  Names names = {{"0", std::string(40, 'v')}};
  for (int i = 1; i < 200; ++i)
    names.try_emplace(std::to_string(i), names.at("0"));
  for (const auto& entry : names) EXPECT_EQ(entry.second, std::string(40, 'v'));
}

TEST(TableInterfaceTest, ErasingOthersDuringIterationSkipsThem) {
  FlatSet<int> set;
  for (int i = 0; i < 28; ++i) set.insert(i);
  int visited = 0;
  for (const int key : set) visited += static_cast<int>(set.erase(key ^ 1));
  EXPECT_EQ(visited, 14);
  EXPECT_EQ(set.size(), 14u);
}

TEST(TableInterfaceTest, ReservedRoomKeepsIteratorsEvenWithABadHash) {
  struct Constant {
    size_t operator()(int) const { return 7; }
  };
  FlatSet<int, FunctorTraits<Constant>> set(200);
  const auto first = set.insert(0).first;
  for (int i = 1; i < 200; ++i) set.insert(i);
  EXPECT_EQ(&*first, &*set.find(0));
}

TEST(TableInterfaceTest, ElementsFollowAStatefulAllocator) {
  using Text = std::pmr::string;
  using Set = OrderedSet<Text, DefaultTraits<Text>,
                         std::pmr::polymorphic_allocator<Text>>;
  std::pmr::monotonic_buffer_resource first_arena, second_arena;
  Set first(&first_arena), second(&second_arena);
  for (int i = 0; i < 40; ++i) first.emplace(std::string(30 + i, 'x'));
  second = std::move(first);
  size_t length = 30;
  for (const Text& text : second) {
    EXPECT_EQ(text.size(), length++);
    EXPECT_EQ(text.get_allocator().resource(), &second_arena);
  }
  EXPECT_EQ(length, 70u);
}

TEST(TableInterfaceTest, AlignsElementsOnMimalloc) {
  struct alignas(128) Wide {
    int value;
  };
  FlatMap<std::pair<int, std::string>, Wide,
          DefaultTraits<std::pair<int, std::string>>, MimallocAllocator<Wide>>
      table;
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(&table[{i, "x"}]) % 128, 0u);
  }
  EXPECT_EQ(table.size(), 50u);
}

TEST(TableInterfaceTest, ValuesMayHoldATableOfTheirOwnType) {
  struct Node {
    FlatMap<int, Node> children;
  };
  Node root;
  root.children[1].children[2];
  EXPECT_TRUE(root.children.at(1).children.contains(2));
}

TEST(TableInterfaceTest, DefaultTraitsHashEveryBitOfAWideKey) {
  __extension__ using Wide = unsigned __int128;
  enum class Address : Wide {};
  FlatSet<uint64_t> hashes;
  for (int bit = 0; bit < 128; ++bit) {
    hashes.insert(DefaultTraits<Wide>::Hash(Wide{1} << bit));
    EXPECT_NE(DefaultTraits<Address>::Hash(Address{Wide{1} << bit}),
              DefaultTraits<Address>::Hash(Address{}));
  }
  EXPECT_EQ(hashes.size(), 128u);
}

TEST(TableInterfaceTest, FieldsOfAHashNeitherCommuteNorCancel) {
  EXPECT_NE(HashValues(1, 2), HashValues(2, 1));
  EXPECT_NE(HashValues(1, 1), HashValues(2, 2));
  using Text = std::string_view;
  EXPECT_NE(HashValues(Text("ab"), Text("c")),
            HashValues(Text("a"), Text("bc")));
}

}  // namespace
}  // namespace tickwell
