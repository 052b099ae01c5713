// Merging many windows, and showing progress.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "profiler/base/files.h"
#include "profiler/formats/load.h"
#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

constexpr int kStacks = 20;

// One second, in which each of the same few stacks has as many 1 ms samples.
Profile Window(int number, int samples) {
  Profile profile = {.weight_types = {{"cpu", "nanoseconds"}},
                     .threads = {{.name = "main", .tid = 7, .pid = 7}}};
  profile.recording = {.start_unix_ns = (number + 1) * 1'000'000'000L,
                       .duration_ns = 1'000'000'000};
  for (int row = 0; row < kStacks; ++row) {
    profile.stacks.Intern(StackId::kEmpty,
                          profile.frames.Intern({profile.InternNativeFunction(
                              fmt::format("f{}", row), "")}));
  }
  for (int row = 0; row < samples; ++row) {
    profile.threads[0].samples.Append(
        {static_cast<StackId>(1 + row % kStacks), row}, 1e6);
  }
  return profile;
}

class LongWorkTest : public CommandsTest {
 protected:
  Outcome Merge(int copies, const std::string& input, Words words) {
    words.insert(words.begin(), copies, input);
    words.insert(words.begin(), "convert");
    Outcome outcome = Tickwell(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome;
  }

  Profile Load(const char* name) {
    return LoadProfile(scratch_.Path(name)).value();
  }
};

TEST_F(LongWorkTest, WindowsOfOneThreadJoinInTheOrderOfTheirTimes) {
  for (int i = 0; i < 3; ++i) Save(std::to_string(i).c_str(), Window(i, 2));
  Output({"convert", "2", "0", "1", "-o", "all.tw"});
  const Profile all = Load("all.tw");
  ASSERT_EQ(all.threads.size(), 1);
  EXPECT_EQ(all.threads[0].samples.times_ns,
            (std::vector<int64_t>{0, 1, 1'000'000'000, 1'000'000'001,
                                  2'000'000'000, 2'000'000'001}));
  EXPECT_EQ(Output({"convert", "2", "0", "1", "--range", "1,2", "--to",
                    "folded", "-o", "-"}),
            Output({"convert", "1", "--to", "folded", "-o", "-"}));
}

TEST_F(LongWorkTest, AThousandWindowsNeedNoMoreMemoryThanAHundred) {
  Save("w.tw", Window(0, 1000));
  const long few_kb = Merge(100, "w.tw", {"-o", "few.pb.gz"}).peak_rss_kb;
  const Outcome many = Merge(1000, "w.tw", {"-o", "many.pb.gz"});
  EXPECT_EQ(many.err, "");
  // Keeping the samples would take another 29 MB.
  EXPECT_LT(many.peak_rss_kb - few_kb, 8000);
  const Profile merged = Load("many.pb.gz");
  EXPECT_EQ(merged.threads.at(0).samples.weights[merged.default_weight],
            std::vector<double>(kStacks, 1000 * 1000 * 1e6 / kStacks));
}

TEST_F(LongWorkTest, ALargeTimelineIsDroppedWithAWarningUnlessItIsAskedFor) {
  Save("w.tw", Window(0, 1000));
  EXPECT_HAS(Merge(501, "w.tw", {"-o", "all.tw"}).err, "--keep-timeline");
  const Samples summed = Load("all.tw").threads.at(0).samples;
  EXPECT_EQ(summed.ticks, std::vector<uint32_t>(kStacks, 501'000 / kStacks));
  EXPECT_TRUE(summed.times_ns.empty());

  EXPECT_EQ(Merge(501, "w.tw", {"-o", "all.tw", "--keep-timeline"}).err, "");
  EXPECT_EQ(Load("all.tw").threads.at(500).samples.times_ns.size(), 1000);
}

TEST_F(LongWorkTest, ProgressShowsOnATerminalAndIsErased) {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_EQ(unlockpt(screen), 0);
  const std::string pipe = scratch_.Path("slow\x1b");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  // The input arrives only once the wait for it has been shown.
  std::string shown;
  const auto watch_for = [&](std::string_view ending) {
    char letter = 0;
    for (pollfd wait = {screen, POLLIN}; !shown.ends_with(ending) &&
                                         poll(&wait, 1, 30'000) == 1 &&
                                         read(screen, &letter, 1) == 1;) {
      shown += letter;
    }
  };
  const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
  std::thread user([&] {
    watch_for("slow\\x1b");
    EXPECT_TRUE(WriteFile(pipe, "a;b 1\n"));
  });
  const Outcome run = RunProgram(
      {"sh", "-c", R"(exec profiler/cli/tickwell report "$0" 2>"$1")", pipe,
       ptsname(screen)},
      {.environment = {"TERM=xterm"}});
  user.join();
  WriteAll(terminal, "END");
  watch_for("END");
  close(terminal);
  close(screen);
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_HAS(shown, " s] reading " + scratch_.Path("slow\\x1b"));
  EXPECT_TRUE(shown.ends_with("\r\x1b[KEND")) << shown;
}

TEST_F(LongWorkTest, ProgressStaysOutOfAPipe) {
  const Outcome run = RunProgram(
      {"sh", "-c", "(sleep 1; echo 'a 1') | profiler/cli/tickwell report -"},
      {.environment = {"TERM=xterm"}});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.err, "");
}

}  // namespace
}  // namespace tickwell::testing
