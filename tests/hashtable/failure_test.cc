// Makes each allocation, hash, comparison and copy fail in turn.

#include <gtest/gtest.h>

#include "tickwell/hashtable/flat_map.h"

namespace tickwell {
namespace {

int steps_until_failure = -1;
int live_blocks = 0;

void MaybeFail() {
  if (steps_until_failure-- == 0) throw std::bad_alloc();
}

template <typename T>
struct FailingAllocator {
  using value_type = T;
  FailingAllocator() = default;
  template <typename Other>
  FailingAllocator(const FailingAllocator<Other>&) {}
  T* allocate(size_t count) {
    MaybeFail();
    ++live_blocks;
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* block, size_t count) {
    --live_blocks;
    std::allocator<T>().deallocate(block, count);
  }
  bool operator==(const FailingAllocator&) const = default;
};

struct FailingTraits {
  static uint64_t Hash(int key) {
    MaybeFail();
    return key / 2;
  }
  static bool IsMatch(int query, int key) {
    MaybeFail();
    return query == key;
  }
};

// Has no move, so a rebuild must copy it.
struct FailingCopy : std::string {
  FailingCopy(const char* text) : std::string(text) {}
  FailingCopy(const FailingCopy& other) : std::string(other) { MaybeFail(); }
};

template <typename Value>
void ExpectFailuresChangeNothing() {
  // The checked mode hashes once more, after inserting.
  using Table = FlatMap<int, Value, FailingTraits, FailingAllocator<int>,
                        TableMode::kStats>;
  const char* const text = "long enough to be on the heap";
  const auto survive = [](Table& table, const auto& change) {
    const auto before = table.to_vector();
    const size_t capacity = table.capacity();
    for (int steps = 0;; ++steps) {
      steps_until_failure = steps;
      try {
        change();
        steps_until_failure = -1;
        return;
      } catch (const std::bad_alloc&) {
        ASSERT_EQ(table.capacity(), capacity);
        ASSERT_EQ(table.size(), before.size());
        for (const auto& [key, value] : before)
          ASSERT_TRUE(table.at(key) == value);
      }
    }
  };
  {
    Table table;
    for (int key = 0; key < 60; ++key) {
      survive(table, [&] { table.try_emplace(key, text); });
    }
    survive(table, [&] { table.erase(1); });
    survive(table, [&] { table.reserve(500); });
    survive(table, [&] { table.rekey([](int key) { return key + 1000; }); });
    survive(table, [&] { table = Table(table); });
    EXPECT_EQ(table.size(), 59u);
    EXPECT_TRUE(table.contains(1059));
  }
  EXPECT_EQ(live_blocks, 0);
}

TEST(TableFailureTest, TrivialElementsSurvive) {
  ExpectFailuresChangeNothing<const char*>();
}
TEST(TableFailureTest, MovedElementsSurvive) {
  ExpectFailuresChangeNothing<std::string>();
}
TEST(TableFailureTest, CopiedElementsSurvive) {
  ExpectFailuresChangeNothing<FailingCopy>();
}

}  // namespace
}  // namespace tickwell
