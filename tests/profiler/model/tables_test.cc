#include <gtest/gtest.h>

#include <map>
#include <random>
#include <utility>

#include "profiler/model/profile.h"
#include "tests/profiler/model/example_profiles.h"

namespace tickwell::testing {
namespace {

struct Colliding {
  int value;
  bool operator==(const Colliding&) const = default;
};
// Runs of keys meet each other, and wrap around.
uint64_t HashRow(const Colliding& row) { return UINT32_MAX - row.value % 3; }

TEST(InternedTest, TellsApartRowsWithOneHash) {
  Interned<Colliding, FrameId, "test rows"> table;
  for (int pass = 0; pass < 2; ++pass) {
    for (int value = 0; value < 100; ++value) {
      ASSERT_EQ(Index(table.Intern({value})), value);
    }
  }
  EXPECT_EQ(table.size(), 100);
}

TEST(StringTableTest, AgreesWithAMapAndKeepsItsViews) {
  std::mt19937_64 random(1);
  StringTable table;
  std::map<std::string, StringId> model = {{"", StringId::kEmpty}};
  const std::string_view early = table[model["early"] = table.Intern("early")];
  for (int step = 0; step < 5000; ++step) {
    const std::string text(random() % 1500, "ab\0"[random() % 3]);
    ASSERT_EQ(table.Find(text).has_value(), model.contains(text));
    const StringId next{static_cast<uint32_t>(model.size())};
    ASSERT_EQ(table.Intern(text), model.try_emplace(text, next).first->second);
  }
  const StringTable moved = std::move(table);
  EXPECT_STREQ(early.data(), "early");
  for (const auto& [text, id] : model) ASSERT_EQ(moved[id], text);
}

TEST(StackTableTest, AgreesWithAMap) {
  std::mt19937_64 random(2);
  StackTable table;
  std::map<std::pair<StackId, FrameId>, StackId> model;
  for (int path = 0; path < 2000; ++path) {
    StackId stack = StackId::kEmpty;
    for (uint64_t depth = random() % 8; depth > 0; --depth) {
      const FrameId frame{static_cast<uint32_t>(random() % 3)};
      const StackId next{static_cast<uint32_t>(model.size() + 1)};
      const StackId expected =
          model.try_emplace({stack, frame}, next).first->second;
      ASSERT_EQ(stack = table.Intern(stack, frame), expected);
    }
  }
}

TEST(ProfileTest, ACopyOutlivesTheOriginalAndStillFindsItsRows) {
  Profile copy;
  {
    const Profile original = RichProfile();
    copy = original;
  }
  const size_t functions = copy.functions.size();
  EXPECT_EQ(copy.DisplayName(copy.InternScriptFunction("main", "app.lua", 1)),
            "main (app.lua:1)");
  EXPECT_EQ(copy.functions.size(), functions);
  EXPECT_EQ(Describe(copy), Describe(RichProfile()));
}

}  // namespace
}  // namespace tickwell::testing
