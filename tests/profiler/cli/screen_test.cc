// What text reports leave out or shorten to fit a screen, and JSON does not.

#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

using ScreenTest = CommandsTest;

TEST_F(ScreenTest, ATreeLeavesOutSmallBranchesAndSaysSo) {
  std::string stacks = "main;big 895\nmain;edge 5\n";
  for (int i = 0; i < 100; ++i) stacks += fmt::format("main;f{};leaf 1\n", i);
  scratch_.Write("a.folded", stacks);
  const std::string text = Output({"report", "a.folded", "--tree"});
  EXPECT_HAS(text, "leaves out 100 branches under 0.5%; --min-percent 0");
  EXPECT_HAS(text, "main  (10.0% in smaller branches)\n");
  EXPECT_HAS(text, "edge");
  EXPECT_LACKS(text, "leaf");
  EXPECT_LACKS(Output({"report", "a.folded", "--invert"}), "f42");
  EXPECT_LACKS(Output({"report", "a.folded", "--tree", "--min-percent", "1%"}),
               "edge");
  const std::string all =
      Output({"report", "a.folded", "--tree", "--min-percent", "0"});
  EXPECT_HAS(all, "f42");
  EXPECT_LACKS(all, "leaves out");
  ReadJson({"--tree", "--min-percent", "50"}, "a.folded");
  EXPECT_EQ(At("/tree/202/name"), "leaf");
}

TEST_F(ScreenTest, TheTopFunctionsOfThousandsAreTheHeaviest) {
  std::string stacks;
  for (int i = 0; i < 3000; ++i)
    stacks += fmt::format("f{0} {0}\n", 1 + i * 7 % 3000);
  scratch_.Write("a.folded", stacks);
  ReadJson({"--top", "20"}, "a.folded");
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(At(fmt::format("/functions/{}/self", i).c_str()),
              std::to_string(3000 - i));
  }
}

TEST_F(ScreenTest, NamesAreShortUnlessTwoWouldCollide) {
  scratch_.Write("a.folded",
                 "void app::Run<int>(int&);Put(int) 1\n"
                 "void app::Run<int>(int&);Put(char const*) 2\n"
                 "Set<int>::Add(Key) 3\nSet<long>::Add(Key) 4\n");
  const std::string text = Output({"report", "a.folded"});
  for (const char* name : {" app::Run\n", " Put(int)\n", " Put(char const*)\n",
                           " Set<int>::Add\n", " Set<long>::Add\n"}) {
    EXPECT_HAS(text, name);
  }
  EXPECT_HAS(Output({"report", "a.folded", "--full-names"}),
             " void app::Run<int>(int&)\n");
  ReadJson({"--callers", "app::Run"}, "a.folded");
  EXPECT_EQ(At("/function/name"), "void app::Run<int>(int&)");
  ReadJson({"--focus-function", "Set<long>::Add"}, "a.folded");
  EXPECT_EQ(At("/total"), "4");
  EXPECT_HAS(Complaint({"report", "a.folded", "--callers", "Put"}),
             R"x(give one of "Put(int)", "Put(char const*)")x");
  ReadJson({"--callers", "sweep()"});
  EXPECT_EQ(At("/function/name"), "sweep");
}

TEST_F(ScreenTest, AThreadMayBeAGlobButAnExactNameWins) {
  ReadJson({"--thread", "h*"});
  EXPECT_EQ(At("/samples"), "75");
  Profile profile = RecordedProfile();
  profile.threads[0].name = "pool[1]";
  profile.threads[1].name = "pool1";
  Save("app.tw", profile);
  ReadJson({"--thread", "pool[1]"});
  EXPECT_EQ(At("/samples"), "175");
  EXPECT_HAS(Output({"diff", "app.tw", "app.tw", "--thread", "pool[0-9]"}),
             "Before:   300.0 ms (cpu) in 75 samples\nAfter:    300.0 ms");
}

TEST_F(ScreenTest, CaveatsComeLargestFirstAndSmallOnesAreShort) {
  Profile profile = RecordedProfile();
  profile.recording.counters = {
      {"truncated", "too deep", 1},
      {"out_of_memory", "no memory", 1},
      {"unsampled_cpu_ns", "unseen", 10'000'000},
      {"unsampled_in_app_ns", "the part of that in app", 10'000'000},
      {"ring_full", "no room", 25}};
  profile.recording.warnings = {
      "/lib/a.so: stripped, so 2% of the samples are by address; install it",
      "/lib/a.so: stripped, so 3% of the samples are by address; install it",
      "/lib/b.so: stripped, so 30% of the samples are by address; install it"};
  Save("app.tw", profile);
  EXPECT_HAS(Output({"report", "app.tw"}),
             "Warning:  b.so (30%), a.so (3%) are stripped, so those samples "
             "have no function's name; install the debug packages and record "
             "again\n"
             "Lost:     25 ring_full: no room\n"
             "Lost:     1 out_of_memory: no memory\n"
             "Lost:     10.0 ms unsampled_cpu_ns (0.8%)\n"
             "Lost:     1 truncated (0.4%)\nNote:");
  ReadJson({});
  EXPECT_EQ(At("/warnings/0"), profile.recording.warnings[0]);
}

TEST_F(ScreenTest, UnnamedCodeIsGroupedUnderTheExportedFunction) {
  Profile profile = RecordedProfile();
  profile.threads = {{}};
  for (const Words& names :
       {Words{"deflate", "z.so+0x10", "z.so+0x20"},
        Words{"deflate", "z.so+0x30"}, Words{"inflate", "z.so+0x20"},
        Words{"z.so+0x40", "z.so+0x50"}}) {
    StackId stack = StackId::kEmpty;
    for (const std::string& name : names) {
      stack = profile.stacks.Intern(
          stack,
          profile.frames.Intern({profile.InternNativeFunction(name, "z.so")}));
    }
    profile.threads[0].samples.Append({.stack = stack}, 1e6);
  }
  Save("app.tw", profile);
  const std::string text = Output({"report", "app.tw"});
  EXPECT_HAS(text, "50.0%     2.0 ms  [unnamed code under deflate]  [z.so]\n");
  EXPECT_HAS(text, "25.0%     1.0 ms  [unnamed code under inflate]");
  EXPECT_HAS(text, "z.so+0x50");
  EXPECT_LACKS(text, "z.so+0x20");
  EXPECT_HAS(Output({"report", "app.tw", "--full-names"}), "z.so+0x20");
  EXPECT_HAS(Output({"report", "app.tw", "--callers", "z.so+0x20"}),
             "50.0%     2.0 ms  total");
  ReadJson({});
  EXPECT_EQ(At("/functions/0/name"), "z.so+0x20");
}

TEST_F(ScreenTest, ALabelDividesTheTimeByValue) {
  EXPECT_HAS(Output({"report", "app.tw", "--by-label", "route"}),
             "\nBy label route\n  40.0%   400.0 ms  /login\n"
             "  60.0%   600.0 ms  (no label)\n");
  ReadJson({"--by-label", "route", "--thread", "main"});
  EXPECT_EQ(At("/labels/0/values/0/name"), "/login");
  EXPECT_EQ(At("/labels/0/unlabelled/weight"), "300000000");
  EXPECT_EQ(At("/filters/0"), "--thread main");
}

}  // namespace
}  // namespace tickwell::testing
