// How waits, and profiles of several sample types, come out in each format.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/profiler/formats/support.h"

namespace tickwell::testing {
namespace {

// The weight of the waits that lies between two times, in milliseconds.
double WaitedBetween(const Profile& profile, double from_ms, double to_ms) {
  const Samples& samples = profile.threads.at(0).samples;
  double waited_ms = 0;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (WaitKindOf(profile, samples.stacks[row]) == nullptr) continue;
    const double start_ms = samples.times_ns.at(row) / 1e6;
    const double end_ms = start_ms + samples.weights[0][row] / 1e6;
    waited_ms +=
        std::max(0.0, std::min(end_ms, to_ms) - std::max(start_ms, from_ms));
  }
  return waited_ms;
}

TEST(WaitTest, EveryKindReadsBackFromEveryFormatWithItsCategory) {
  for (const WaitKind& kind : kWaitKinds) {
    Profile profile = {.weight_types = {{"wall", "nanoseconds"}},
                       .threads = {{}}};
    profile.threads[0].samples.Append({StackEndingIn(kind.frame, profile), 0},
                                      1e6);
    for (const Format format : kAllFormats) {
      SCOPED_TRACE(fmt::format("{} in {}", kind.frame, NameOfFormat(format)));
      const Profile read = Decode(Encode(profile, format));
      const Frame& leaf = read.frames[FrameOfSample(read, 0, 0)];
      EXPECT_EQ(leaf.category, kind.category);
      EXPECT_EQ(read.functions[leaf.function].kind, FunctionKind::kBuiltin);
    }
  }
}

TEST(WaitTest, AFormatWithTimesPutsAWaitWhereItHappened) {
  for (const Format format : {Format::kTw, Format::kFirefox,
                              Format::kSpeedscope, Format::kCpuprofile}) {
    SCOPED_TRACE(NameOfFormat(format));
    const Profile read = Decode(Encode(SleepingProfile(), format));
    EXPECT_EQ(WeighStacks(read), WeighStacks(SleepingProfile()));
    // A cpuprofile's first sample comes one period after its start.
    const double start_ms = format == Format::kCpuprofile ? 1 : 0;
    EXPECT_EQ(WaitedBetween(read, start_ms + 2, start_ms + 52), 50);
  }
}

TEST(WaitTest, TheGapBeforeAWaitIsKept) {
  for (const Format format : {Format::kFirefox, Format::kSpeedscope}) {
    const Profile locks =
        Decode(Encode(ProfileOfSeveralModes(), Format::kTw), {"lock"});
    EXPECT_EQ(WaitedBetween(Decode(Encode(locks, format)), 9, 11), 2);
  }
}

TEST(WaitTest, FirefoxGetsASampleForEachPeriodOfAWait) {
  const Profile read = Decode(Encode(SleepingProfile(), Format::kFirefox));
  EXPECT_EQ(read.threads.at(0).samples.weights.at(0),
            std::vector<double>(53, 1e6));
}

TEST(WaitTest, WaitsThatOverlapKeepTheirWeights) {
  Profile profile = SleepingProfile();
  profile.threads[0].samples.Append(
      {StackEndingIn("[await]", profile), 3'000'000}, 7e6);
  for (const Format format :
       {Format::kFirefox, Format::kSpeedscope, Format::kCpuprofile}) {
    EXPECT_EQ(WeighStacks(Decode(Encode(profile, format))),
              WeighStacks(profile));
  }
}

TEST(SeveralTypesTest, PprofHasEveryTypeAndCountsOnlyTheClocksSamples) {
  for (const char* chosen : {"cpu", "alloc_space"}) {
    const Profile read = Decode(
        Encode(Decode(Encode(ProfileOfSeveralModes(), Format::kTw), {chosen}),
               Format::kPprof));
    EXPECT_EQ(read.weight_types[read.default_weight].type, chosen);
    EXPECT_EQ(read.recording.period_ns, 1'000'000);
    const Samples& samples = read.threads.at(0).samples;
    EXPECT_EQ(
        samples.weights,
        (std::vector<std::vector<double>>{
            {3, 0, 0}, {3e6, 0, 0}, {0, 2, 0}, {0, 4096, 0}, {0, 0, 2e6}}));
    EXPECT_EQ(samples.ticks, (std::vector<uint32_t>{3, 1, 1}));
  }
  EXPECT_EQ(
      WeighStacks(
          Decode(Encode(ProfileOfSeveralModes(), Format::kTw), {"samples"})),
      (StackWeights{{"main;work", 3}, {"main;grow", 0}, {"main;[lock]", 0}}));
}

TEST(SeveralTypesTest, OtherFormatsHaveOnlyTheRowsAndThreadsOfTheDefaultType) {
  const Profile profile = ProfileOfSeveralModes();
  for (const Format format : {Format::kFolded, Format::kCpuprofile,
                              Format::kSpeedscope, Format::kFirefox}) {
    const Profile read = Decode(Encode(profile, format));
    EXPECT_EQ(read.threads.size(), 1);
    EXPECT_EQ(
        WeighStacks(read),
        (StackWeights{{"main;work", format == Format::kFolded ? 3e3 : 3e6}}));
    EXPECT_EQ(
        DescribeWhatIsLeftOut(profile, format),
        fmt::format("{} holds one sample type, so it gets cpu and not "
                    "alloc_objects, alloc_space, lock; tw and pprof hold all",
                    NameOfFormat(format)));
  }
  EXPECT_EQ(DescribeWhatIsLeftOut(profile, Format::kPprof), std::nullopt);
  EXPECT_EQ(DescribeWhatIsLeftOut(SleepingProfile(), Format::kFolded),
            std::nullopt);
}

}  // namespace
}  // namespace tickwell::testing
