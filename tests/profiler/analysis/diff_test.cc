#include "profiler/analysis/diff.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "profiler/analysis/regressions.h"
#include "profiler/analysis/variation.h"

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

struct Compared {
  AlignedRuns runs;
  Comparison comparison;

  Regressions Above(double percent) const {
    return FindRegressions(runs, comparison, percent);
  }
};

Compared CompareRuns(const std::vector<Profile>& before,
                     const std::vector<Profile>& after) {
  std::vector<NamedProfile> sides[2];
  for (const Profile& profile : before) sides[0].push_back({"", profile});
  for (const Profile& profile : after) sides[1].push_back({"", profile});
  Compared compared = {AlignRuns(sides[0], sides[1]).value()};
  compared.comparison = Compare({}, false, compared.runs).value();
  return compared;
}

Compared CompareFlat(const Profile& before, const Profile& after) {
  return CompareRuns({before}, {after});
}

// Self weights before and after, by display name.
using Pairs = std::multimap<std::string, std::pair<double, double>>;

Pairs PairUp(const std::vector<Leaf>& before, const std::vector<Leaf>& after) {
  const auto [aligned, comparison] =
      CompareFlat(FlatProfile(before), FlatProfile(after));
  Pairs pairs;
  for (const FunctionChange& change : comparison.functions) {
    pairs.insert({aligned.profile.DisplayName(change.function),
                  {change.self.before.weight, change.self.after.weight}});
  }
  return pairs;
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
        !CompareFlat(record(1, 1), record(period_ns, 1)).Above(0).empty();
    const Regressions real =
        CompareFlat(record(1, 1), record(period_ns, 1.6)).Above(0);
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
  const Compared compared =
      CompareFlat(FlatProfile(before), FlatProfile(after));
  EXPECT_TRUE(compared.Above(49).is_whole);
  EXPECT_TRUE(compared.Above(0).by_self.empty());
  EXPECT_TRUE(compared.Above(50).empty());
}

TEST(DiffTest, CountsAreComparedAsSharesAndOtherUnitsAreRefused) {
  const Profile time = FlatProfile({{"f", "", 0, 10}}, 1e6);
  Profile other = FlatProfile({{"f", "", 0, 10}});
  other.weight_types = {{"samples", "count"}};
  EXPECT_EQ(AlignProfiles(other, time).value().warnings.size(), 1U);
  EXPECT_EQ(CompareFlat(other, time).comparison.whole.delta(), 0);
  EXPECT_EQ(CompareRuns({other, other}, {time}).comparison.whole.delta(), 0);
  other.weight_types = {{"alloc_space", "bytes"}};
  EXPECT_FALSE(AlignProfiles(other, time));
}

TEST(DiffTest, StudentQuantilesAreThoseOfThePrintedTables) {
  for (const auto& [degrees, t] : {std::pair(1, 63.657),
                                   {2, 9.925},
                                   {3, 5.841},
                                   {8, 3.355},
                                   {15, 2.947},
                                   {120, 2.617}}) {
    EXPECT_NEAR(StudentQuantile(0.99, degrees), t, 0.001) << degrees;
  }
}

// A run in which each function gets about as many samples as its time.
Profile SampledRun(const std::vector<double>& times, std::mt19937& random) {
  std::vector<Leaf> leaves;
  for (const double time : times) {
    std::poisson_distribution<uint32_t> ticks(time);
    leaves.push_back({fmt::format("f{}", leaves.size()), "", 0, ticks(random)});
  }
  return FlatProfile(leaves);
}

// Five runs of 1,000 samples, each slowed as a whole by a neighbour.
std::vector<Profile> BusyRuns(const std::vector<double>& times,
                              double mean_slowing, std::mt19937& random) {
  std::vector<Profile> runs;
  for (int run = 0; run < 5; ++run) {
    const double slowness =
        1 + std::exponential_distribution(1 / mean_slowing)(random);
    std::vector<double> slowed = times;
    for (double& time : slowed) time *= slowness;
    runs.push_back(SampledRun(slowed, random));
  }
  return runs;
}

TEST(DiffTest, RunsOfUnevenSpeedRaiseNoAlarmAndHideNoRegression) {
  std::mt19937 random(2);
  const std::vector<double> usual = {300, 250, 200, 150, 100};
  int false_alarms = 0;
  int blamed_rightly = 0;
  int covered = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto compare = [&](const std::vector<double>& later) {
      const std::vector<Profile> before = BusyRuns(usual, 0.2, random);
      return CompareRuns(before, BusyRuns(later, 0.2, random));
    };
    false_alarms += !compare(usual).Above(5).empty();
    // That one function got faster does not make the others slower.
    false_alarms += !compare({150, 250, 200, 150, 100}).Above(5).empty();
    const Compared slower = compare({300, 250, 300, 150, 100});
    const std::vector<FunctionChange> blamed = slower.Above(5).by_self;
    if (blamed.size() != 1 || blamed[0].function != FunctionId{2}) continue;
    ++blamed_rightly;
    const Change& change = blamed[0].self;
    covered += std::abs(change.delta() - slower.comparison.whole.before.weight /
                                             10) < change.noise;
  }
  EXPECT_LE(false_alarms, 4);
  EXPECT_GE(blamed_rightly, 95);
  EXPECT_GE(covered, blamed_rightly - 3);
}

// Five runs on a core whose other hardware thread is mostly busy or mostly
// idle. That barely slows the first two functions, which wait for divisions.
std::vector<Profile> SharedCoreRuns(const std::vector<double>& times,
                                    std::mt19937& random) {
  const std::vector<double> slowings = {0.1, 0.1, 0.8, 0.7, 0.7, 0.6};
  std::vector<Profile> runs;
  for (int run = 0; run < 5; ++run) {
    const double load =
        (1 + std::cos(std::uniform_real_distribution(0.0, 3.14)(random))) / 2;
    std::vector<double> slowed = times;
    for (size_t i = 0; i < slowed.size(); ++i)
      slowed[i] *= 1 + slowings[i] * load;
    runs.push_back(SampledRun(slowed, random));
  }
  return runs;
}

TEST(DiffTest, ANeighbourThatSlowsSomeCodeMoreHidesNoRegression) {
  std::mt19937 random(5);
  const std::vector<double> usual = {220, 220, 270, 100, 80, 70};
  int false_alarms = 0;
  std::map<uint32_t, int> blamed_rightly;
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<Profile> before = SharedCoreRuns(usual, random);
    const auto check = [&](const std::vector<double>& later) {
      return CompareRuns(before, SharedCoreRuns(later, random)).Above(5);
    };
    false_alarms += !check(usual).empty();
    for (const uint32_t grown : {0, 2}) {
      std::vector<double> slower = usual;
      slower[grown] *= 1.5;
      const std::vector<FunctionChange> blamed = check(slower).by_self;
      blamed_rightly[grown] +=
          blamed.size() == 1 && blamed[0].function == FunctionId{grown};
    }
  }
  EXPECT_LE(false_alarms, 5);
  EXPECT_GE(blamed_rightly[0], 192);
  EXPECT_GE(blamed_rightly[2], 192);
}

TEST(DiffTest, OnAQuietMachineAnEvenSlowdownIsNotTakenForItsSpeed) {
  std::mt19937 random(3);
  const std::vector<Profile> before = BusyRuns({400, 300, 300}, 0.01, random);
  const Compared compared =
      CompareRuns(before, BusyRuns({520, 390, 390}, 0.01, random));
  EXPECT_FALSE(compared.comparison.speed_range);
  EXPECT_TRUE(compared.Above(5).is_whole);
  EXPECT_EQ(compared.Above(5).by_self.size(), 3U);
}

// Samples blocks as Go does, and like Go keeps no count of the samples.
Profile SampledHeap(double block_bytes, double megabytes,
                    std::mt19937& random) {
  const double chance = 1 - std::exp(-block_bytes / (512 << 10));
  const int seen = std::binomial_distribution<int>(
      megabytes * (1 << 20) / block_bytes, chance)(random);
  Profile profile = FlatProfile({{"keep", "", 0, 1}});
  profile.weight_types = {{"inuse_objects", "count"}, {"inuse_space", "bytes"}};
  profile.default_weight = random() % 2;
  profile.threads[0].samples.weights = {{seen / chance},
                                        {seen / chance * block_bytes}};
  return profile;
}

TEST(DiffTest, AHeapWithoutCountsIsJudgedByTheSizeOfItsBlocks) {
  std::mt19937 random(4);
  // Large blocks are nearly all seen, so less growth stands out among them.
  for (const auto& [block_bytes, grown_megabytes] :
       {std::pair(64.0, 170.0), {4 << 20, 112}}) {
    int false_alarms = 0;
    int found = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const Profile before = SampledHeap(block_bytes, 100, random);
      for (const double megabytes : {100.0, grown_megabytes}) {
        Profile after = SampledHeap(block_bytes, megabytes, random);
        after.default_weight = before.default_weight;
        (megabytes == 100 ? false_alarms : found) +=
            !CompareFlat(before, after).Above(5).empty();
      }
    }
    EXPECT_LE(false_alarms, 2) << block_bytes;
    EXPECT_GE(found, 95) << block_bytes;
  }
}

TEST(DiffTest, ABlockThatIsSampledForCertainHasNoNoise) {
  const auto heap = [](double large_bytes) {
    Profile profile = FlatProfile({{"large", "", 0, 1}, {"small", "", 0, 20}});
    profile.weight_types = {{"alloc_space", "bytes"},
                            {"alloc_objects", "count"}};
    profile.threads[0].samples.weights = {{large_bytes, 1e7}, {1, 1e5}};
    return profile;
  };
  const Compared compared = CompareFlat(heap(1e8), heap(1.1e8));
  EXPECT_EQ(compared.Above(5).by_self.size(), 1U);
  EXPECT_EQ(compared.comparison.whole.before.samples, 21U);
}

TEST(DiffTest, TimesWithoutCountsAreNotCalledNoise) {
  const auto delays = [](double longest) {
    Profile profile = FlatProfile({{"f", "", 0, 1}, {"g", "", 0, 1}});
    profile.threads[0].samples.weights = {{longest, 1e8}};
    return profile;
  };
  const Compared compared = CompareFlat(delays(1e9), delays(2e9));
  EXPECT_EQ(compared.Above(5).by_self.size(), 1U);
  EXPECT_EQ(compared.runs.before_recording.warnings.at(0),
            "no sample counts, so the sampling noise is not known");
}

}  // namespace
}  // namespace tickwell::testing
