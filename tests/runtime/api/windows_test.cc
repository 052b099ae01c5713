// Rotation, and starting and stopping by a signal.

#include <sys/stat.h>

#include <csignal>

#include "profiler/base/files.h"
#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

class WindowsTest : public ::testing::Test {
 protected:
  tw::Profile StartWindows(const char* name, tw_profile_options options) const {
    const std::string path = scratch_.Path(name);
    options.path = path.c_str();
    options.engine = TW_ENGINE_MANUAL;
    return tw::StartProfile(options);
  }

  // Returns how many it took.
  static int SampleFor(uint64_t ms) {
    int count = 0;
    for (const uint64_t end = tw_now_ns() + ms * 1'000'000; tw_now_ns() < end;
         ++count) {
      tw_sample(nullptr, 1);
      usleep(1000);
    }
    return count;
  }

  const Scratch scratch_;
};

TEST_F(WindowsTest, NoSampleAndNoTimeFallsBetweenThem) {
  const tw::Profile profile = StartWindows("app.v2.tw", {.rotate_ms = 100});
  const int taken = SampleFor(650);
  ASSERT_EQ(tw_profile_stop(profile.get()), TW_OK);
  const std::vector<std::string> files = scratch_.List("");
  ASSERT_GE(files.size(), 3U);
  double weight = 0;
  int64_t end_ns = 0;
  for (const std::string& file : files) {
    EXPECT_EQ(file.size(),
              scratch_.Path("app.v2.20240131T120000.000Z.tw").size());
    const Findings found = Findings::OfFile(file);
    const Recording& recording = found.profile().recording;
    EXPECT_FALSE(found.Warns("unfinished"));
    if (end_ns != 0) {
      EXPECT_EQ(recording.start_monotonic_ns, end_ns);
    }
    end_ns = recording.start_monotonic_ns + recording.duration_ns;
    weight += found.weight();
  }
  EXPECT_EQ(weight, taken);
}

TEST_F(WindowsTest, KeepsTheNewestAndRemovesNoOtherFile) {
  const std::string earlier =
      scratch_.Write("app.20200101T000000.000Z.pb.gz", "x");
  const tw::Profile profile =
      StartWindows("app.pb.gz", {.rotate_ms = 100, .keep = 2});
  SampleFor(650);
  ASSERT_EQ(tw_profile_stop(profile.get()), TW_OK);
  const std::vector<std::string> files = scratch_.List("");
  ASSERT_EQ(files.size(), 3U);
  EXPECT_EQ(files[0], earlier);
  EXPECT_TRUE(files[2].ends_with("Z.pb.gz"));
  EXPECT_TRUE(ReadFile(files[2]).value().starts_with("\x1f\x8b"));
}

TEST_F(WindowsTest, ASignalStartsAndStopsThem) {
  const tw::Profile profile =
      StartWindows("app.tw", {.toggle_signal = SIGUSR2});
  const auto toggle = [] {
    usleep(60'000);
    raise(SIGUSR2);
    tw_flush(10'000);  // Returns once the collector has seen it.
  };
  for (const int weight : {1, 2, 4, 8, 16}) {
    tw_sample(nullptr, weight);
    tw_drain();
    if (weight != 16) toggle();
  }
  ASSERT_EQ(tw_profile_stop(profile.get()), TW_OK);
  std::vector<double> weights;
  for (const std::string& file : scratch_.List("")) {
    // A flush ends a window too.
    if (const double weight = Findings::OfFile(file).weight())
      weights.push_back(weight);
  }
  EXPECT_EQ(weights, std::vector<double>({2, 8}));
  raise(SIGUSR2);
}

TEST_F(WindowsTest, OneThatCannotBeWrittenIsReportedAndTheNextIsTried) {
  const std::string folder = scratch_.Path("gone");
  mkdir(folder.c_str(), 0700);
  const tw::Profile profile =
      StartWindows("gone/app.tw", {.rotate_ms = 100'000'000});
  ASSERT_EQ(rmdir(folder.c_str()), 0);
  tw_flush(10'000);
  ASSERT_EQ(symlink(".", folder.c_str()), 0);
  EXPECT_EQ(tw_profile_stop(profile.get()), TW_IO_ERROR);
  ASSERT_EQ(scratch_.List("app").size(), 1U);
  EXPECT_TRUE(Findings::OfFile(scratch_.List("app")[0]).Warns("was lost"));
}

TEST_F(WindowsTest, RefusesWhatCannotWork) {
  EXPECT_EQ(tw::StartProfile({.rotate_ms = 1000}), nullptr);
  EXPECT_EQ(StartWindows("a.tw", {.rotate_ms = 99}), nullptr);
  EXPECT_EQ(StartWindows("a.tw", {.keep = 1}), nullptr);
  EXPECT_EQ(StartWindows("no/a.tw", {.rotate_ms = 1000}), nullptr);
  EXPECT_EQ(StartWindows("a.tw", {.toggle_signal = SIGURG}), nullptr);
  const sighandler_t previous = signal(SIGHUP, [](int) {});
  EXPECT_EQ(StartWindows("a.tw", {.toggle_signal = SIGHUP}), nullptr);
  EXPECT_NE(strstr(tw_last_error(), "has a handler"), nullptr);
  signal(SIGHUP, previous);
  EXPECT_TRUE(scratch_.List("").empty());
}

}  // namespace
}  // namespace tickwell::testing
