#include <gtest/gtest.h>

#include "tests/hashtable/c_tables.h"

namespace tickwell {
namespace {

TEST(CTableTest, AgreesWithAnArrayEvenAsAllocationsFail) {
  const uint64_t masks[] = {~uint64_t{0}, ~uint64_t{0}, 0x1f, 0};
  const unsigned keys[] = {4, 12, 24, 160, 1000};
  for (uint64_t seed = 0; seed < 20; ++seed) {
    test_vm vm = {masks[seed % 4], -1, 0};
    int step = 0;
    EXPECT_STREQ(run_against_model(&vm, seed, keys[seed % 5], &step), nullptr)
        << "seed " << seed << ", before step " << step;
    EXPECT_EQ(vm.live_bytes, 0u) << "seed " << seed;
  }
}

TEST(CTableTest, ComparesKeysAsItIsTold) {
  const std::string copy = "tick";
  const char* const words[] = {"tick", "well", copy.c_str(),
                               "tock", "",     "well"};
  EXPECT_EQ(count_distinct(words, std::size(words)), 4u);
}

TEST(CTableTest, AlignsEntries) { EXPECT_TRUE(aligns_wide_entries()); }

TEST(CTableTest, TakesThreeWordsWithoutStatistics) {
  EXPECT_EQ(empty_table_bytes(), 24u);
}

}  // namespace
}  // namespace tickwell
