#include "profiler/analysis/diff.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tickwell::testing {
namespace {

struct Leaf {
  std::string name;
  std::string place;  // A script if there is a line, else a library.
  uint32_t line = 0;
  uint32_t ticks = 0;
};

Profile FlatProfile(const std::vector<Leaf>& leaves, double period_ns = 1) {
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  profile.threads.resize(1);
  for (const auto& [name, place, line, ticks] : leaves) {
    const FrameId frame = profile.frames.Intern(
        {line == 0 ? profile.InternNativeFunction(name, place)
                   : profile.InternScriptFunction(name, place, line)});
    profile.threads[0].samples.Append(
        {.stack = profile.stacks.Intern({&frame, 1}), .ticks = ticks},
        ticks * period_ns);
  }
  return profile;
}

// Self weights before and after, by display name.
using Pairs = std::multimap<std::string, std::pair<double, double>>;

Pairs PairUp(const std::vector<Leaf>& before, const std::vector<Leaf>& after) {
  AlignedProfiles aligned =
      AlignProfiles(FlatProfile(before), FlatProfile(after)).value();
  const Comparison comparison = Compare({}, false, aligned).value();
  Pairs pairs;
  for (const FunctionChange& change : comparison.functions) {
    pairs.insert({aligned.profile.DisplayName(change.function),
                  {change.self.before.weight, change.self.after.weight}});
  }
  return pairs;
}

Comparison CompareFlat(Profile before, Profile after) {
  AlignedProfiles aligned =
      AlignProfiles(std::move(before), std::move(after)).value();
  return Compare({}, false, aligned).value();
}

TEST(DiffTest, FollowsFunctionsToOtherLinesFoldersAndFiles) {
  EXPECT_EQ(PairUp({{"f", "v1/a.lua", 1, 1},
                    {"f", "v1/b.lua", 1, 2},
                    {"g", "v1/a.lua", 5, 3},
                    {"h", "old.so", 0, 4},
                    {"gone", "old.so", 0, 5}},
                   {{"f", "v2/b.lua", 7, 20},
                    {"f", "v2/a.lua", 3, 10},
                    {"g", "v2/c.lua", 9, 30},
                    {"h", "new.so", 0, 40}}),
            (Pairs{{"f (v2/a.lua:3)", {1, 10}},
                   {"f (v2/b.lua:7)", {2, 20}},
                   {"g (v2/c.lua:9)", {3, 30}},
                   {"h", {4, 40}},
                   {"gone", {5, 0}}}));
}

TEST(DiffTest, NamesakesKeepTheirOrderWhenOneMovesToAnothersLine) {
  EXPECT_EQ(
      PairUp({{"anonymous", "a.lua", 10, 1}, {"anonymous", "a.lua", 20, 2}},
             {{"anonymous", "a.lua", 30, 20}, {"anonymous", "a.lua", 20, 10}}),
      (Pairs{{"anonymous (a.lua:20)", {1, 10}},
             {"anonymous (a.lua:30)", {2, 20}}}));
}

TEST(DiffTest, ANamedNeighbourShowsWhichNamesakeIsGone) {
  EXPECT_EQ(PairUp({{"f", "a.lua", 5, 9},
                    {"anonymous", "a.lua", 10, 1},
                    {"anonymous", "a.lua", 20, 2}},
                   {{"f", "a.lua", 15, 9}, {"anonymous", "a.lua", 20, 10}}),
            (Pairs{{"f (a.lua:15)", {9, 9}},
                   {"anonymous (a.lua:20)", {1, 10}},
                   {"anonymous (a.lua:20)", {2, 0}}}));
}

TEST(DiffTest, AddressesThatMovedArePooledByLibrary) {
  EXPECT_EQ(
      PairUp({{"0x10", "", 0, 1},
              {"0x20", "", 0, 2},
              {"x.so+0x1", "x.so", 0, 4},
              {"x.so+0xf", "x.so", 0, 7}},
             {{"0x90", "", 0, 3},
              {"x.so+0x2", "x.so", 0, 5},
              {"x.so+0xf", "x.so", 0, 8}}),
      (Pairs{{"0x...", {3, 3}}, {"x.so+0x...", {4, 5}}, {"x.so+0xf", {7, 8}}}));
}

TEST(DiffTest, ChanceRarelyPassesForAChangeAndARealOneIsFound) {
  std::mt19937 random(1);
  const auto record = [&](double period_ns, double slowdown) {
    std::vector<Leaf> leaves;
    for (int i = 1; i <= 40; ++i) {
      const double time_ns = 2000.0 / i * (i == 2 ? slowdown : 1);
      std::poisson_distribution<uint32_t> ticks(time_ns / period_ns);
      leaves.push_back({fmt::format("f{}", i), "", 0, ticks(random)});
    }
    return FlatProfile(leaves, period_ns);
  };
  int false_alarms = 0;
  int found = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double period_ns = trial % 2 == 0 ? 1 : 4;
    false_alarms +=
        !FindRegressions(CompareFlat(record(1, 1), record(period_ns, 1)), 0)
             .empty();
    const Regressions real =
        FindRegressions(CompareFlat(record(1, 1), record(period_ns, 1.6)), 0);
    found += !real.by_self.empty() && real.by_self[0].function == FunctionId{1};
  }
  EXPECT_LE(false_alarms, 6);
  EXPECT_GE(found, 196);
}

TEST(DiffTest, ManyChangesInsideNoiseCanAddUpToOneOfTheWhole) {
  std::vector<Leaf> before;
  std::vector<Leaf> after;
  for (int i = 0; i < 100; ++i) {
    before.push_back({fmt::format("f{}", i), "", 0, 20});
    after.push_back({fmt::format("f{}", i), "", 0, 30});
  }
  const Comparison comparison =
      CompareFlat(FlatProfile(before), FlatProfile(after));
  EXPECT_TRUE(FindRegressions(comparison, 49).is_whole);
  EXPECT_TRUE(FindRegressions(comparison, 0).by_self.empty());
  EXPECT_TRUE(FindRegressions(comparison, 50).empty());
}

TEST(DiffTest, CountsAreComparedAsSharesAndOtherUnitsAreRefused) {
  const Profile time = FlatProfile({{"f", "", 0, 10}}, 1e6);
  Profile other = FlatProfile({{"f", "", 0, 10}});
  other.weight_types = {{"samples", "count"}};
  EXPECT_EQ(AlignProfiles(other, time).value().warnings.size(), 1U);
  EXPECT_EQ(CompareFlat(other, time).whole.delta(), 0);
  other.weight_types = {{"alloc_space", "bytes"}};
  EXPECT_FALSE(AlignProfiles(other, time));
}

}  // namespace
}  // namespace tickwell::testing
