#include <sys/stat.h>

#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

using ReportCommandTest = CommandsTest;

TEST_F(ReportCommandTest, SaysHowTheProfileWasMadeAndWhatItLost) {
  const std::string text = Output({"report", "app.tw"});
  for (const char* part :
       {"Engine:   timer", "Mode:     cpu", "250 Hz (1000 Hz was asked for)",
        "Duration: 700.0 ms",
        "1.00 s (cpu) in 250 samples, 80.0% of the 1.25 s",
        "7 ring_full: the ring had no room", "Warning:  the rate was lowered",
        "30.0% of the profile is in addresses outside every module", "jitdump",
        "70.0%   700.0 ms  main  [tid 11]", "10.0%   100.0 ms  GC",
        "60.0%   600.0 ms  JIT: baseline", "sweep  [libvm.so]",
        "60.0%   600.0 ms   60.0%   600.0 ms  work (app.lua:1)"}) {
    EXPECT_HAS(text, part);
  }
  EXPECT_LACKS(text, "never_lost");
  EXPECT_LACKS(text, "vm_execute");
}

TEST_F(ReportCommandTest, JsonHasTheDocumentedMembers) {
  ReadJson({"--lines", "--tree", "--callers", "work"});
  const std::pair<const char*, const char*> expected[] = {
      {"/engine", "timer"},
      {"/rate_hz", "250"},
      {"/total", "1000000000"},
      {"/samples", "250"},
      {"/counters/0/value", "7"},
      {"/unnamed_code/percent", "30"},
      {"/threads/1/name", "helper"},
      {"/vm_states/1/percent", "10"},
      {"/categories/0/subcategory", "baseline"},
      {"/functions/0/display_name", "work (app.lua:1)"},
      {"/functions/0/self", "600000000"},
      {"/functions/3/total_percent", "70"},
      {"/lines/0/line", "2"},
      {"/lines/0/self_samples", "100"},
      {"/tree/1/name", "work"},
      {"/tree/1/depth", "2"},
      {"/callers/0/name", "top"},
      {"/callees/0", "absent"}};
  for (const auto& [pointer, value] : expected)
    EXPECT_EQ(At(pointer), value) << pointer;
}

TEST_F(ReportCommandTest, FiltersChooseSamples) {
  const std::pair<Words, const char*> cases[] = {
      {{"--thread", "helper"}, "75"},
      {{"--thread", "11", "--thread", "helper"}, "250"},
      {{"--range", "0.4,0.6"}, "50"},
      {{"--range", "0.4s, "}, "75"},
      {{"--label", "route=/login"}, "100"},
      {{"--label", "route=/other"}, "0"},
      {{"--search", "LIBVM"}, "25"},
      {{"--search", "libvm", "--interpreter-frames"}, "175"},
      {{"--implementation", "js"}, "175"}};
  for (const auto& [flags, samples] : cases) {
    ReadJson(flags);
    EXPECT_EQ(At("/samples"), samples) << flags[0] << " " << flags[1];
    EXPECT_EQ(At("/unfiltered_samples"), "250");
  }
}

TEST_F(ReportCommandTest, TheUrlFormOfAViewGivesTheSameView) {
  ReadJson({"--thread", "main", "--collapse-resource", "app.lua",
            "--focus-subtree", "app.lua;sweep"});
  EXPECT_EQ(At("/breadcrumbs/0"), "Complete \"main\"");
  EXPECT_EQ(At("/breadcrumbs/2"), "Focus Node: sweep");
  ReadJson({"--transforms", At("/transforms")});
  EXPECT_EQ(At("/breadcrumbs/1"), "Collapse: app.lua");
  EXPECT_EQ(At("/samples"), "25");
}

TEST_F(ReportCommandTest, TreesInvertAndSayWhereTheyAreCut) {
  const std::string inverted = Output({"report", "app.tw", "--invert"});
  EXPECT_HAS(inverted,
             "work (app.lua:1)\n  60.0%   600.0 ms    0.0%          0    top");
  EXPECT_LACKS(inverted, "is cut");
  const std::string cut =
      Output({"report", "app.tw", "--tree", "--depth", "1"});
  EXPECT_HAS(cut, "The tree is cut at depth 1");
  EXPECT_LACKS(cut, "work");
  EXPECT_HAS(Output({"report", "app.tw", "--tree", "--top", "1"}),
             "(1 more not shown)");
  EXPECT_HAS(Output({"report", "app.tw", "--top", "1"}), "and 3 more");
}

TEST_F(ReportCommandTest, SourceReadsAlikeWhateverItsLineEndings) {
  const Words command = {"report", "app.tw", "--source", "work"};
  scratch_.Write("app.lua", "function work()\n\thot()\n\twarm()\nend\n");
  const std::string text = Output(command);
  EXPECT_HAS(text, "40.0%   400.0 ms      2      hot()\n");
  for (const char* variant : {"\xef\xbb\xbf"
                              "function work()\r\n\thot()\r\n\twarm()\r\nend",
                              "function work()\r\thot()\r\twarm()\rend\r"}) {
    scratch_.Write("app.lua", variant);
    EXPECT_EQ(Output(command), text);
  }
  scratch_.Write("app.lua", "short\n");
  EXPECT_HAS(Output(command), "app.lua has no line 3");
}

TEST_F(ReportCommandTest, SourceThatIsNoRegularFileIsNotOpened) {
  ASSERT_EQ(mkfifo(scratch_.Path("app.lua").c_str(), 0600), 0);
  const std::string text = Output({"report", "app.tw", "--source", "work"});
  EXPECT_HAS(text, "The source is not shown");
  EXPECT_HAS(text, "200.0 ms      3");
}

TEST_F(ReportCommandTest, AnEmptyReportSaysWhy) {
  Profile profile = RecordedProfile();
  profile.threads.clear();
  Save("empty.tw", profile);
  EXPECT_HAS(Output({"report", "empty.tw", "--tree"}),
             "each 4.0 ms of CPU time");
  EXPECT_HAS(Output({"report", "app.tw", "--search", "nothing"}),
             "removed all 250");
  ReadJson({"--invert", "--lines"}, "empty.tw");
  EXPECT_EQ(At("/total"), "0");
}

TEST_F(ReportCommandTest, WeightsMayBeBytesOrCounts) {
  Profile profile = RecordedProfile();
  profile.weight_types = {{"alloc_space", "bytes"}};
  Save("heap.tw", profile);
  EXPECT_HAS(Output({"report", "heap.tw"}), "953.67 MiB (alloc_space)");
  EXPECT_HAS(Output({"report", "heap.tw", "--sample-type", "samples"}),
             "60.0%        150  work");
}

TEST_F(ReportCommandTest, NamesStayText) {
  const std::string name = "a\x1b[2J\n\"\xff\xc2\x9b\xc3\xa9";
  Profile profile = RecordedProfile();
  const FrameId frame =
      profile.frames.Intern({profile.InternScriptFunction(name, name, 1), 2});
  profile.threads.push_back({.name = name});
  profile.threads.back().samples.Append(
      {.stack = profile.stacks.Intern({&frame, 1}),
       .vm_state = profile.strings.Intern(name)},
      1e10);
  profile.recording.title = name;
  profile.recording.warnings = {name};
  Save("odd.tw", profile);

  for (const Words& words :
       std::vector<Words>{{"report", "odd.tw", "--lines", "--tree", "--callers",
                           name, "--source", name, "--focus-function", name},
                          {"report", "odd.tw", "--callers", "a"},
                          {"report", "odd.tw", "--thread", "a"},
                          {"convert", "odd.tw", "-o", "odd.folded"},
                          {"diff", "app.tw", "odd.tw", "--fail-above", "0"}}) {
    const Outcome outcome = Tickwell(words);
    const std::string shown = outcome.out + outcome.err;
    EXPECT_HAS(shown, "a\\x1b[2J\\x0a\"\uFFFD\\x9b\u00e9");
    EXPECT_EQ(shown.find_first_of("\x1b\x9b\xff"), std::string::npos) << shown;
  }
  ReadJson({"--lines", "--tree"}, "odd.tw");
  EXPECT_EQ(At("/functions/0/name"), "a\x1b[2J\n\"\uFFFD\xc2\x9b\u00e9");
}

TEST_F(ReportCommandTest, BadArgumentsNameTheirCause) {
  const std::pair<Words, const char*> cases[] = {
      {{"--focus-function", "wrok"},
       "no function is called \"wrok\"; nearest: \"work (app.lua:1)\""},
      {{"--callers", "Swe"}, "nearest: \"sweep\""},
      {{"--collapse-resource", "libvm"}, "nearest: \"libvm.so\""},
      {{"--thread", "mian"}, "the profile has \"helper\", \"main\""},
      {{"--label", "path=/"}, "the profile has \"route\""},
      {{"--label", "route"}, "expected KEY=VALUE"},
      {{"--by-label", "path"}, "--by-label: no label has the key \"path\""},
      {{"--thread", "w*"}, "no thread has the name or id \"w*\""},
      {{"--thread-state", "busy"}, "expected one of running, runnable"},
      {{"--min-percent", "101"}, "expected a number from 0 to 100"},
      {{"--range", "2"}, "expected FROM,TO"},
      {{"--range", "nan,2"}, "expected FROM,TO"},
      {{"--range", "2,1"}, "FROM must be less than TO"},
      {{"--implementation", "lua"}, "expected combined, script or native"},
      {{"--transforms", "mf-0~mf-99"}, "entry \"mf-99\""},
      {{"--depth", "0"}, "expected a whole number"},
      {{"absent.tw"}, "absent.tw"}};
  for (const auto& [flags, cause] : cases) {
    Words words = {"report", "app.tw"};
    words.insert(words.end(), flags.begin(), flags.end());
    EXPECT_HAS(Complaint(words), cause);
  }
  scratch_.Write("a.folded", "a;b 1\n");
  EXPECT_HAS(Complaint({"report", "a.folded", "--range", "0,1"}),
             "needs a timeline");
}

}  // namespace
}  // namespace tickwell::testing
