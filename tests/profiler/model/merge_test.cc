#include "profiler/model/merge.h"

#include <gtest/gtest.h>

#include <utility>

#include "profiler/model/sum_samples.h"
#include "tests/profiler/model/example_profiles.h"

namespace tickwell::testing {
namespace {

Profile Merge(const std::vector<Profile>& inputs) {
  ProfileMerger merger;
  for (const Profile& input : inputs) EXPECT_TRUE(merger.Add(input));
  return std::move(merger).Finish();
}

Profile RandomProfileOf(const WeightType& type) {
  Profile profile = RandomProfile(1);
  profile.weight_types = {type};
  return profile;
}

TEST(MergeTest, WarnsOnceOfUnsampledTimeWithTheFigureOfTheWhole) {
  ProfileMerger merger;
  for (const uint64_t percent : {20, 40}) {
    Profile part;
    part.recording = {
        .period_ns = 1,
        .cpu_time_ns = 1'000'000'000,
        .counters = {{"unsampled_cpu_ns", "", percent * 10'000'000}},
        .warnings = {fmt::format("no sample saw {}%", percent)}};
    ASSERT_TRUE(merger.Add(std::move(part)));
  }
  const std::vector<std::string> warnings =
      std::move(merger).Finish().recording.warnings;
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(warnings[0].starts_with("no sample saw 30% "));
}

TEST(MergeTest, OneProfileIsUnchanged) {
  EXPECT_EQ(Describe(Merge({RichProfile()})), Describe(RichProfile()));
}

TEST(MergeTest, AddsUpStacksAndKeepsThreads) {
  std::vector<Profile> inputs;
  StackWeights expected;
  size_t threads = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Profile& input = inputs.emplace_back(RandomProfile(seed));
    for (const auto& [stack, weight] : WeighStacks(input))
      expected[stack] += weight;
    threads += input.threads.size();
  }
  const Profile merged = Merge(inputs);
  EXPECT_EQ(WeighStacks(merged), expected);
  EXPECT_EQ(merged.threads.size(), threads);
  EXPECT_EQ(merged.functions.size(), 5);
}

TEST(MergeTest, TranslatesEveryId) {
  Profile other;
  other.InternLabels(
      {{other.strings.Intern("route"), other.strings.Intern("x")}});
  other.modules.Intern({other.strings.Intern("/lib/x.so")});
  other.stacks.Intern(
      StackId::kEmpty,
      other.frames.Intern({other.InternNativeFunction("x", "x.so")}));
  EXPECT_EQ(Describe(Merge({other, RichProfile()})), Describe(RichProfile()));
}

TEST(MergeTest, AlignsTimesAndSumsCounters) {
  Profile earlier = RichProfile();
  earlier.recording.start_unix_ns -= 500;
  earlier.recording.start_monotonic_ns -= 500;
  earlier.recording.engine = "perf";
  const Profile merged = Merge({RichProfile(), earlier});
  EXPECT_EQ(merged.threads[0].samples.times_ns[0], 1'000'500);
  EXPECT_EQ(merged.threads[0].markers[0].end_ns, 2'000'500);
  EXPECT_EQ(merged.threads[2].samples.times_ns[0], 1'000'000);
  const Recording& recording = merged.recording;
  EXPECT_EQ(recording.start_unix_ns, earlier.recording.start_unix_ns);
  EXPECT_EQ(recording.start_monotonic_ns, earlier.recording.start_monotonic_ns);
  EXPECT_EQ(recording.duration_ns, 9'000'500);
  EXPECT_EQ(recording.cpu_time_ns, 13'000'000);
  EXPECT_EQ(recording.counters.at(0).value, 4);
  EXPECT_EQ(recording.engine, "mixed");
  EXPECT_EQ(recording.warnings.size(), 1);
}

TEST(MergeTest, KeepsTheSharedWeightsAndNamesTheOthers) {
  for (const char* clock : {"cpu", "time"}) {
    const Profile merged =
        Merge({RichProfile(), RandomProfileOf({clock, "nanoseconds"})});
    EXPECT_EQ(FindFault(merged), "");
    EXPECT_EQ(DescribeWeightTypes(merged.weight_types), "cpu (nanoseconds)");
    EXPECT_EQ(merged.threads[0].samples.weights[0][1], 3e6);
    EXPECT_EQ(merged.recording.warnings.back(),
              "alloc_space (bytes) is left out, because not every merged "
              "profile has it");
  }
}

TEST(MergeTest, MatchesWeightsInAnotherOrder) {
  Profile swapped = RichProfile();
  KeepWeights({1, 0}, swapped);
  const Profile merged = Merge({RichProfile(), swapped});
  EXPECT_EQ(merged.threads[2].samples.weights,
            merged.threads[0].samples.weights);
}

TEST(MergeTest, RefusesUnlikeWeightsAndChangesNothing) {
  ProfileMerger merger;
  ASSERT_TRUE(merger.Add(RandomProfile(1)));
  const Status added = merger.Add(RandomProfileOf({"wall", "nanoseconds"}));
  ASSERT_FALSE(added);
  EXPECT_EQ(added.error().message,
            "cannot merge a profile of wall (nanoseconds) into one of cpu "
            "(nanoseconds)");
  EXPECT_EQ(Describe(std::move(merger).Finish()), Describe(RandomProfile(1)));
}

TEST(MergeTest, AnInputWithoutSamplesFitsAnyWeights) {
  const Profile idle = {.weight_types = {{"samples", "count"}},
                        .threads = {{"idle"}}};
  const Profile merged = Merge({idle, RichProfile(), idle});
  EXPECT_EQ(FindFault(merged), "");
  EXPECT_EQ(WeighStacks(merged), WeighStacks(RichProfile()));
}

TEST(SumSamplesTest, KeepsEveryWeightAndDoesNotGrowWithRepeats) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Profile once = RandomProfile(seed);
    Profile thrice = Merge({once, once, once});
    const StackWeights expected = WeighStacks(thrice);
    SumSamples(once);
    SumSamples(thrice);
    EXPECT_EQ(FindFault(thrice), "");
    EXPECT_EQ(WeighStacks(thrice), expected);
    ASSERT_EQ(thrice.threads.size(), once.threads.size());
    for (size_t row = 0; row < once.threads.size(); ++row) {
      EXPECT_EQ(thrice.threads[row].samples.stacks,
                once.threads[row].samples.stacks);
    }
  }
}

TEST(SumSamplesTest, KeepsStatesAndLabelsApartAndTicksFromOverflowing) {
  Profile profile = {.weight_types = {{"samples", "count"}}, .threads = {{}}};
  const StringId word = profile.strings.Intern("word");
  for (const Sample& sample :
       {Sample{.ticks = UINT32_MAX - 1}, Sample{.vm_state = word},
        Sample{.labels = profile.InternLabels({{word, word}})}, Sample{},
        Sample{.ticks = 5}}) {
    profile.threads[0].samples.Append(sample, 1);
  }
  SumSamples(profile);
  EXPECT_EQ(profile.threads[0].samples.ticks,
            (std::vector<uint32_t>{UINT32_MAX, 1, 1, 5}));
}

TEST(SumSamplesTest, PoolsThreadsPastItsLimit) {
  Profile profile = {.weight_types = {{"samples", "count"}}};
  for (uint64_t tid = 1; tid <= kMaxSummedThreads + 10; ++tid) {
    profile.threads.push_back({.name = "worker", .tid = tid});
    profile.threads.back().samples.Append({}, 1);
  }
  SumSamples(profile);
  SumSamples(profile);
  ASSERT_EQ(profile.threads.size(), kMaxSummedThreads + 1);
  EXPECT_EQ(profile.threads.back().samples.ticks, std::vector<uint32_t>{10});
  EXPECT_EQ(profile.recording.warnings.size(), 1);
}

}  // namespace
}  // namespace tickwell::testing
