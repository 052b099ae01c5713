#include "profiler/base/files.h"
#include "tests/profiler/cli/commands_fixture.h"

namespace tickwell::testing {
namespace {

class ConvertCommandTest : public CommandsTest {
 protected:
  std::string Folded(Words words) {
    words.insert(words.begin(), {"convert", "--to", "folded", "-o", "-"});
    return Output(words);
  }
};
using DiffCommandTest = CommandsTest;

TEST_F(ConvertCommandTest, FoldsTheInterpreterExceptInATwFile) {
  const std::string folded = Folded({"app.tw"});
  EXPECT_HAS(folded, "top (app.lua:6);work (app.lua:1) 600000\n");
  Output({"convert", "app.tw", "-o", "copy.tw"});
  EXPECT_EQ(Folded({"copy.tw"}), folded);
  EXPECT_HAS(Folded({"copy.tw", "--interpreter-frames"}),
             "top (app.lua:6);vm_execute;work (app.lua:1);vm_execute 400000\n");
  // Paths are those of a report, whatever the output.
  Output({"convert", "app.tw", "-o", "cut.tw", "--focus-subtree", "top;work"});
  EXPECT_EQ(Folded({"cut.tw"}), "work (app.lua:1) 600000\n");
}

TEST_F(ConvertCommandTest, FiltersByVmState) {
  EXPECT_EQ(Folded({"app.tw", "--vm-state", "gc"}),
            "top (app.lua:6);sweep 100000\n");
  EXPECT_EQ(Folded({"app.tw", "--vm-state", "GC", "--vm-state", "script"}),
            Folded({"app.tw"}));
  EXPECT_HAS(
      Complaint({"report", "app.tw", "--vm-state", "JIT"}),
      R"(no sample has the VM state "JIT"; the profile has "GC", "script")");
}

TEST_F(ConvertCommandTest, TheChosenThreadOrRangeMayLackAVmState) {
  EXPECT_EQ(Folded({"app.tw", "--thread", "helper", "--vm-state", "GC",
                    "--vm-state", "script"}),
            Folded({"app.tw", "--thread", "helper"}));
  EXPECT_EQ(Folded({"app.tw", "--range", "0,0.5", "--vm-state", "GC",
                    "--vm-state", "script"}),
            Folded({"app.tw", "--range", "0,0.5"}));
}

TEST_F(ConvertCommandTest, EveryFormatKeepsMinifiedFunctionsApart) {
  const std::string stacks =
      "f (http://host:80:7) 1000\nt (min.js:1:10) 2000\nt (min.js:1:70) 3000\n";
  scratch_.Write("a.folded", stacks);
  for (const char* file :
       {"m.tw", "m.pb.gz", "m.speedscope.json", "m.json", "m.cpuprofile"}) {
    Output({"convert", "a.folded", "-o", file});
    const std::string folded = Folded({file});
    for (const char* name :
         {"f (http://host:80:7) 1", "t (min.js:1:10) 2", "t (min.js:1:70) 3"})
      EXPECT_HAS(folded, name) << file;
  }
}

TEST_F(DiffCommandTest, FoldsStateFramesThatOnlyOneSideHas) {
  scratch_.Write("old.folded", "f 4000\ng 4000\n");
  scratch_.Write("new.folded",
                 "f 1000\nf;(garbage collector) 3000\ng;(compiler) 4000\n");
  scratch_.Write("newer.folded",
                 "f 3000\nf;(garbage collector) 1000\ng 4000\n");
  const Outcome folded =
      Tickwell({"diff", "old.folded", "new.folded", "--fail-above", "1"});
  EXPECT_EQ(folded.exit_code, 0) << folded.out;
  EXPECT_HAS(folded.out + folded.err,
             "only the second profile has (garbage collector)");
  EXPECT_LACKS(Output({"diff", "new.folded", "newer.folded"}), "only the");
  EXPECT_HAS(Output({"diff", "new.folded", "newer.folded"}), "(compiler)");
}

TEST_F(ConvertCommandTest, MergesInputsAndTakesTheFormatFromTheName) {
  scratch_.Write("a.folded", "f;g 2\n");
  scratch_.Write("b.folded", "f;g 3\nh 1\n");
  for (const char* output :
       {"m.tw", "m.pb.gz", "m.speedscope.json", "m.json"}) {
    Output({"convert", "a.folded", "b.folded", "-o", output});
    EXPECT_EQ(Folded({output}), "f;g 5\nh 1\n") << output;
  }
}

TEST_F(ConvertCommandTest, TransformsApplyInOrderUnderTheFilterBeforeThem) {
  scratch_.Write("a.folded", "a (x.lua:1);n;b (x.lua:2);m 1\n");
  EXPECT_EQ(
      Folded({"a.folded", "--merge-function", "n", "--focus-subtree", "a;b"}),
      "b (x.lua:2);m 1\n");
  EXPECT_EQ(
      Folded({"a.folded", "--focus-subtree", "a;b", "--merge-function", "n"}),
      "");
  EXPECT_EQ(Folded({"a.folded", "--implementation", "script", "--focus-subtree",
                    "a;b", "--implementation", "native"}),
            "m 1\n");
  // A function that an earlier transform removed is still known.
  EXPECT_EQ(
      Folded({"a.folded", "--merge-function", "n", "--drop-function", "n"}),
      "a (x.lua:1);b (x.lua:2);m 1\n");
}

TEST_F(ConvertCommandTest, AFailureLeavesTheOutputAsItWas) {
  const std::string output = scratch_.Write("out.folded", "kept 1\n");
  EXPECT_HAS(Complaint({"convert", "app.tw", "absent", "-o", output}),
             "absent");
  EXPECT_HAS(
      Complaint({"convert", "app.tw", "-o", output, "--drop-function", "x"}),
      "nearest");
  EXPECT_HAS(Complaint({"convert", "app.tw", "-o", output, "--to", "csv"}),
             "speedscope");
  EXPECT_HAS(Complaint({"convert", "app.tw", "-o", "out.csv"}), "add --to");
  EXPECT_EQ(ReadFile(output).value(), "kept 1\n");
}

TEST_F(ConvertCommandTest, AVeryDeepStackPassesThroughEveryCommand) {
  std::string stack = "root";
  for (int depth = 1; depth < 100'000; ++depth) stack += ";f";
  scratch_.Write("deep.folded", stack + " 1\n");
  EXPECT_HAS(Output({"report", "deep.folded", "--tree"}), "cut at depth 200");
  EXPECT_HAS(Output({"report", "deep.folded", "--invert", "--callers", "f"}),
             "cut at depth 200");
  EXPECT_EQ(Folded({"deep.folded", "--collapse-recursion", "f"}), "root;f 1\n");
  EXPECT_HAS(Output({"diff", "deep.folded", "deep.folded"}), "+0.0%");
}

TEST_F(DiffCommandTest, FailsOnlyAboveTheLimitAndBeyondNoise) {
  scratch_.Write("before", "main;slow (a.lua:1) 500\nmain;same 500\n");
  scratch_.Write("noisy", "main;slow (a.lua:1) 540\nmain;same 480\n");
  scratch_.Write("after", "main;slow (a.lua:9) 800\nmain;same 510\n");
  EXPECT_HAS(Output({"diff", "before", "noisy", "--fail-above", "0"}),
             "+4.0% noise");
  EXPECT_EQ(Complaint({"diff", "before", "after", "--fail-above", "10%"}),
            "tickwell: grew by more than 10% of the earlier total: slow "
            "(a.lua:9) (+30.0% self), the whole profile (+31.0%)\n");
  Output({"diff", "before", "after", "--fail-above", "35"});
  Output({"diff", "after", "before", "--fail-above", "0"});
  Output({"diff", "before", "after", "--fail-above", "0", "--drop-function",
          "slow"});
  EXPECT_HAS(
      Output({"diff", "before", "after", "--json"}),
      R"("self":{"before":500,"after":800,"change":300,"change_percent":30,)");
}

TEST_F(DiffCommandTest, ANewWrapperAndALongerRunAreNoRegression) {
  scratch_.Write("before", "main;f 500\nmain;g 500\n");
  scratch_.Write("wrapped", "main;new;f 500\nmain;g 500\n");
  scratch_.Write("longer", "main;f 1500\nmain;g 1500\n");
  EXPECT_HAS(Output({"diff", "before", "wrapped", "--fail-above", "1"}), "new");
  Output({"diff", "before", "longer", "--fail-above", "1", "--normalize"});
  Complaint({"diff", "before", "longer", "--fail-above", "1"});
}

TEST_F(DiffCommandTest, GrowthThatIsSpreadOutIsBlamedOnTheInnermostCaller) {
  for (const int count : {1000, 1300}) {
    std::string stacks = "main;other 5000\n";
    for (int i = 0; i < 5; ++i)
      stacks += fmt::format("main;serve;Parse(int);f{} {}\n", i, count);
    scratch_.Write(std::to_string(count), stacks);
  }
  EXPECT_HAS(Complaint({"diff", "1000", "1300", "--fail-above", "5"}),
             "total: Parse (+15.0% total), the whole profile (+15.0%)\n");
  EXPECT_HAS(Output({"diff", "1000", "1300", "--full-names"}), "Parse(int)\n");
}

TEST_F(DiffCommandTest, SeveralRunsGiveMeansAndIntervals) {
  for (const int count :
       {9000, 10000, 11000, 12000, 13000, 19000, 20000, 21000})
    scratch_.Write(std::to_string(count), fmt::format("main;f {}\n", count));
  Complaint({"diff", "10000", "12000", "--fail-above", "5"});
  // The standard error is 1000 * sqrt(2/3), and t for four degrees is 4.604.
  const std::string text =
      Output({"diff", "--before", "9000", "10000", "11000", "--after", "11000",
              "12000", "--after", "13000", "--fail-above", "5"});
  EXPECT_HAS(text, "Before:   10000 (samples), the mean of 3 runs, in 30000");
  EXPECT_HAS(text, "+2000 (+20.0% ±37.6%), inside the noise between runs\n");
  EXPECT_HAS(text, "so few runs");
  Words words = {"diff",    "--before", "9000",  "10000", "11000",
                 "--after", "19000",    "20000", "21000", "--json"};
  ParseJson(Output(words));
  EXPECT_EQ(At("/after_runs"), "3");
  EXPECT_EQ(At("/functions/0/self/low_percent").substr(0, 4), "62.4");
  words.back() = "--fail-above=5";
  EXPECT_HAS(Complaint(words), "total: f (+100.0% ±37.6% self), the whole");
  words.emplace_back("--normalize");
  EXPECT_HAS(Output(words), "Change:   0 (+0.0% ");
}

TEST_F(DiffCommandTest, EachRunHasItsOwnThreadsAndTimes) {
  Profile later = RecordedProfile();
  later.recording.start_unix_ns = 1'000'000'000;
  Save("first.tw", later);
  later.recording.start_unix_ns *= 60;
  std::swap(later.threads[0], later.threads[1]);
  Save("second.tw", later);
  const std::string text =
      Output({"diff", "--before", "first.tw", "second.tw", "--after", "app.tw",
              "--thread", "main", "--range", "0,0.3"});
  EXPECT_HAS(text,
             "Before:   400.0 ms (cpu), the mean of 2 runs, in 200 "
             "samples\nAfter:    400.0 ms (cpu) in 100 samples\n");
  EXPECT_HAS(text, "Filters:  --thread main --range 0,0.3\n");
}

TEST_F(DiffCommandTest, RefusesSidesThatDoNotFit) {
  for (const Words& words :
       {Words{"diff", "app.tw"}, Words{"diff", "--before", "app.tw", "app.tw"},
        Words{"diff", "app.tw", "app.tw", "--after", "app.tw"}}) {
    const Outcome outcome = Tickwell(words);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_HAS(outcome.err, "give either BEFORE AFTER, or --before");
  }
  scratch_.Write("a.folded", "f 1\n");
  EXPECT_HAS(Complaint({"diff", "--before", "app.tw", "a.folded", "--after",
                        "app.tw"}),
             "app.tw measures cpu (nanoseconds) and a.folded measures samples");
  EXPECT_HAS(Complaint({"diff", "--before", "app.tw", "app.tw", "--after",
                        "app.tw", "-o", "d.html"}),
             "one run with one run");
  Output({"convert", "app.tw", "-o", "main.tw", "--thread", "main"});
  EXPECT_HAS(Output({"diff", "app.tw", "main.tw"}),
             "different filters: none before, and --thread main after");
}

TEST_F(DiffCommandTest, FiltersApplyToBothSides) {
  Profile fewer = RecordedProfile();
  fewer.threads.erase(fewer.threads.begin());
  Save("fewer.tw", fewer);
  EXPECT_HAS(Output({"diff", "app.tw", "fewer.tw", "--thread", "helper"}),
             "Before:   300.0 ms (cpu) in 75 samples\nAfter:    300.0 ms");
  const std::string text =
      Output({"diff", "app.tw", "fewer.tw", "--label", "route=/login"});
  EXPECT_HAS(text, "Before:   400.0 ms");
  EXPECT_HAS(text, "after: no samples to compare");
  EXPECT_HAS(text, "before: lost 7 ring_full");
  EXPECT_LACKS(text, "vm_execute");
}

TEST_F(DiffCommandTest, AnEmptyRecordingDoesNotPassTheCheck) {
  Profile empty = RecordedProfile();
  empty.threads.clear();
  Save("empty.tw", empty);
  EXPECT_HAS(Complaint({"diff", "app.tw", "empty.tw", "--fail-above", "5"}),
             "empty.tw has no samples");
}

}  // namespace
}  // namespace tickwell::testing
