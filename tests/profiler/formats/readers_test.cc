#include <protozero/pbf_writer.hpp>
#include <random>
#include <set>

#include "profiler/formats/gzip.h"
#include "tests/profiler/formats/inputs.h"
#include "tests/profiler/formats/support.h"

namespace tickwell::testing {
namespace {

std::string ErrorWith(std::string_view input, const std::string& from,
                      const std::string& to) {
  return DecodeError(Replaced(std::string(input), from, to));
}

TEST(FoldedTest, ReadsFilesAsPeopleSaveThem) {
  const StackWeights expected = {{"{main};do it (my (old) a.lua:3)", 2.5},
                                 {"{main};#x", 3}};
  for (const char* text : {
           "{main};do it (my (old) a.lua:3) 2.5\n{main};#x 3\n",
           "\xEF\xBB\xBF{main};do it (my (old) a.lua:3)\t2.5\r\n\r\n{main};#x  "
           "3 \r\n",
           "# Taken today\r{main};do it (my (old) a.lua:3) 2.5\r{main};#x 3",
           "{main};#x 1\n  \n {main}; do it (my (old) a.lua:3); "
           "25e-1\n{main};#x 2.0",
       }) {
    EXPECT_EQ(WeighStacks(Decode(text)), expected) << text;
  }
}

TEST(FoldedTest, AFrameWithAPlaceIsAScriptFrameOfThatFile) {
  const Profile profile = Decode("f (a (b).lua:3);g(int);h (x) 1");
  EXPECT_TRUE(
      DescribeFrame(profile, FrameOfSample(profile, 0, 0, 2))
          .starts_with("f kind=1 in=a (b).lua/false defined=a (b).lua:3:"));
  EXPECT_TRUE(DescribeFrame(profile, FrameOfSample(profile, 0, 0))
                  .starts_with("h (x) kind=0"));
}

TEST(FoldedTest, ANameThatStartsLikeThePreviousIsAnother) {
  EXPECT_EQ(
      WeighStacks(Decode("a;b 1\na;bc 2\na;b 4\na 8\na;b;c 16\nab;b 32\n")),
      (StackWeights{
          {"a", 8}, {"a;b", 5}, {"a;bc", 2}, {"a;b;c", 16}, {"ab;b", 32}}));
}

TEST(FoldedTest, AgreesWithAMapOfLines) {
  // Some differ only in their place, and two are spellings of one frame.
  const std::vector<std::string> names = {"a",       "ab",      "b",
                                          "a (x:1)", "a (x:2)", "a (x:01)"};
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const size_t choices = names.size() - seed % 2;
    std::string text;
    StackWeights model;
    std::set<std::string> prefixes;
    for (int count = 1; count < 40; ++count) {
      std::string stack;
      for (uint64_t depth = 1 + random() % 4; depth > 0; --depth) {
        const std::string& name = names[random() % choices];
        text += name + (depth > 1 ? ";" : fmt::format(" {}\n", count));
        stack +=
            (stack.empty() ? "" : ";") + (name == names[5] ? names[3] : name);
        prefixes.insert(stack);
      }
      model[stack] += count;
    }
    const Profile profile = Decode(text);
    ASSERT_EQ(WeighStacks(profile), model) << "seed " << seed;
    ASSERT_EQ(profile.stacks.size(), prefixes.size() + 1) << "seed " << seed;
  }
}

TEST(FoldedTest, TwoCountsOnEveryLineAreBeforeAndAfter) {
  const std::string text = "main;a 10 30\nmain;b 20 0\n";
  EXPECT_EQ(WeighStacks(Decode(text)),
            (StackWeights{{"main;a", 30}, {"main;b", 0}}));
  EXPECT_EQ(WeighStacks(Decode(text, {"before"})),
            (StackWeights{{"main;a", 10}, {"main;b", 20}}));
  EXPECT_EQ(Decode(text).recording.warnings.size(), 1);
  EXPECT_EQ(WeighStacks(Decode("main;job 1 30\nmain 5\n")),
            (StackWeights{{"main;job 1", 30}, {"main", 5}}));
}

TEST(FoldedTest, RunningLinesDoNotSplitAFunction) {
  for (const char* text : {
           "<module> (a.py:9);big (a.py:2) 3\n<module> (a.py:9);big (a.py:4) 4",
           "a.py:<module>:9;a.py:big:2 3\na.py:<module>:9;a.py:big:4 4",
       }) {
    const Profile profile = Decode(text);
    EXPECT_EQ(WeighStacks(profile),
              (StackWeights{{"<module> (a.py:0);big (a.py:0)", 7}}));
    EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 1)].line, 4);
  }
  EXPECT_EQ(Decode("run (t.py:2) 3\nrun (t.py:4) 4").functions.size(), 1);
  EXPECT_EQ(Decode("run - t.rb:2 3\nrun - t.rb:4 4").functions.size(), 1);
}

TEST(FoldedTest, NamesakesWithTheLinesOfTheirDefinitionsStayApart) {
  EXPECT_EQ(
      Decode("<module> (a.py:1);f (a.py:2) 3\n<module> (a.py:1);f (a.py:8) 4")
          .functions.size(),
      3);
  EXPECT_EQ(Decode("f (a.lua:2) 3\nf (a.lua:8) 4").functions.size(), 2);
}

TEST(FoldedTest, NamesTheLineAndTheCause) {
  EXPECT_EQ(DecodeError("a 1\n\nb 3x\n"),
            "in:3: expected a sample count, found \"3x\"");
  EXPECT_EQ(DecodeError("a \x1b[2J"),
            "in:1: expected a sample count, found \"\\x1b[2J\"");
  for (const std::string count : {"-1", "nan", "inf", "1e999", "1,5"}) {
    EXPECT_EQ(DecodeError("a " + count),
              "in:1: expected a sample count, found \"" + count + '"');
  }
}

TEST(FoldedTest, WritesSortedLinesWithoutExponents) {
  EXPECT_EQ(Encode(Decode("b;y 1e7\na 0.25\nb;x 2\nb 1\nb;x 3\nc 0\n"),
                   Format::kFolded),
            "a 0.25\nb 1\nb;x 5\nb;y 10000000\n");
  EXPECT_EQ(Encode(Decode("a 1e-7\nb 1.25e-5\nc 1e20\n"), Format::kFolded),
            "a 0.0000001\nb 0.0000125\nc 100000000000000000000\n");
}

TEST(FoldedTest, CountsMicrosecondsWithoutLosingAStackOrTheTotal) {
  Profile profile = Decode("a 20\nb 1400\nc 1400\nd 1400\ne 95780\n");
  profile.weight_types = {{"cpu", "nanoseconds"}};
  EXPECT_EQ(Encode(profile, Format::kFolded), "a 1\nb 1\nc 1\nd 1\ne 96\n");
}

TEST(PerfScriptTest, ReadsThreadsEventsAndFrames) {
  const std::string text(kPerfScriptInput);
  const Profile profile = Decode(text);
  EXPECT_EQ(
      WeighStacks(profile),
      (StackWeights{
          {"libc.so.6+0x99;ns::run(int (*)());helper;get size (/my app/a.js:3)",
           1e6},
          {"fault", 0},
          {"", 3e6}}));
  EXPECT_EQ(WeighStacks(Decode(text, {"page-faults"})).at("fault"), 7);
  const Thread& worker = profile.threads.at(0);
  EXPECT_EQ(std::tuple(worker.name, worker.pid, worker.tid),
            std::tuple("Web Worker 2", 100, 101));
  EXPECT_EQ(profile.threads.at(1).samples.times_ns,
            (std::vector<int64_t>{2'000'000, 3'000'000}));
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 0)].category,
            Category::kJit);
  EXPECT_TRUE(profile.frames[FrameOfSample(profile, 0, 0, 1)].is_inlined);
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 1, 0)].line, 12);
}

TEST(PerfScriptTest, ReadsOtherChoicesOfFields) {
  EXPECT_EQ(
      WeighStacks(Decode("   vm 7  1.5:  20 cycles:  12ab f+0x1 (/vm)\r\n"
                         "   vm 7  1.6:  30 cycles:  12ab g+0x1 (/vm)\r\n")),
      (StackWeights{{"f", 20}, {"g", 30}}));
  EXPECT_EQ(WeighStacks(Decode("vm 7 cpu-clock:\n    12ab g\n    34 f\n")),
            (StackWeights{{"f;g", 1}}));
  EXPECT_EQ(WeighStacks(Decode("vm 7 1.5: 1234 f (/vm)\n")),
            (StackWeights{{"f", 1}}));
}

// Prints fields with the widths that perf gives them. Each bit of `fields`
// chooses one.
std::string PerfSample(unsigned fields, bool has_chain, std::string_view leaf) {
  std::string line;
  if (fields & 1)
    line += fmt::format("{:>{}} ", "Web Worker", has_chain ? 0 : 16);
  if (fields & 2) line += fields & 4 ? "  100/101   " : "  101 ";
  if (fields & 8) line += "[003] ";
  if ((fields & 16) && (fields & 10)) line += "U     ";
  if (fields & 32) line += "2026-01-02 03:04:05.000006 ";
  if (fields & 64) line += "    5.000100: ";
  if (fields & 128) line += "       250 ";
  if (fields & 256) line += "cycles:u: ";
  const std::string addendum = fields & 512 ? " insn: 7e ed" : "";
  if (!has_chain)
    return fmt::format("{} {:>16} {}+0x4 (/vm){}\n", line, "12ab", leaf,
                       addendum);
  return fmt::format("{}\n\t{:>16} {}+0x4 (/vm)\n\t{:>16} main (/vm)\n{}\n",
                     line, "12ab", leaf, "34", addendum);
}

TEST(PerfScriptTest, ReadsEveryChoiceOfFields) {
  for (unsigned fields = 0; fields < 1024; ++fields) {
    for (const bool has_chain : {false, true}) {
      const std::string text = PerfSample(fields, has_chain, "add") +
                               PerfSample(fields, has_chain, "g") +
                               PerfSample(fields, has_chain, "add");
      SCOPED_TRACE(text);
      const Profile profile = Decode(text);
      const std::string root = has_chain ? "main;" : "";
      const double period = fields & 128 ? 250 : 1;
      ASSERT_EQ(WeighStacks(profile), (StackWeights{{root + "add", 2 * period},
                                                    {root + "g", period}}));
      ASSERT_EQ(profile.threads.size(), 1);
      ASSERT_EQ(profile.threads[0].name, fields & 1 ? "Web Worker" : "");
      ASSERT_EQ(profile.threads[0].tid, fields & 2 ? 101 : 0);
    }
  }
}

TEST(PerfScriptTest, FindsTheOnlyFrameAmongOtherFields) {
  const Profile profile = Decode(
      "     vm  7  1.5: faults:     563ead96e010 table+0x0 (/vm)             "
      "12ab f+0x1 (/vm)\n"
      "  f.c:12\n"
      "|12   table[i] = 0;\n"
      "     vm  7  1.6: PERF_RECORD_LOST lost 3\n"
      "     vm  7  1.6: PERF_RECORD_NAMESPACES 7/7 - nr_namespaces: 7\n"
      "\t\t[0/net: 7/0xeffffff9]\n"
      "     vm  7  1.7: faults: prev_pid=7 ==> next_pid=8 ffffffff823e9b3e "
      "g\n");
  EXPECT_EQ(WeighStacks(profile), (StackWeights{{"f", 1}, {"g", 1}}));
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 0)].line, 12);
  EXPECT_EQ(profile.recording.counters.at(0).value, 3);
}

TEST(PerfScriptTest, PrefersTimeAmongSeveralEventsAndSumsKindsOfCore) {
  const std::string text =
      "vm 7 1.1: 1 faults: 1 touch\n"
      "vm 7 1.2: 1 faults: 1 touch\n"
      "vm 7 1.3: 1 faults: 1 touch\n"
      "vm 7 1.4: 10 cpu_atom/cycles/P: 1 rare\n"
      "vm 7 1.5: 90 cpu_core/cycles/P: 1 hot\n";
  const Profile profile = Decode(text);
  EXPECT_EQ(WeighStacks(profile),
            (StackWeights{{"touch", 0}, {"rare", 10}, {"hot", 90}}));
  EXPECT_EQ(
      profile.recording.warnings.at(0),
      "the samples are of several perf events, and --sample-type chooses one: "
      "faults (3), cpu_atom/cycles/P (1), cpu_core/cycles/P (1), cycles (2)");
  EXPECT_EQ(WeighStacks(Decode(text, {"cpu_atom/cycles/P"})).at("hot"), 0);
}

TEST(PerfScriptTest, NamesTheLineAndTheCause) {
  EXPECT_EQ(
      ErrorWith(kPerfScriptInput, "12ab helper", "zz helper"),
      "in:5: expected a frame's address, found \"zz helper+0x4 (inlined)\"");
  EXPECT_EQ(ErrorWith(kPerfScriptInput, "# captured", "Run 2"),
            "in:1: expected a sample's command, thread and time, found \"Run 2 "
            "on : today\"");
}

TEST(CpuprofileTest, SortsSamplesAndGivesEachTheTimeUntilTheNext) {
  const Profile profile = Decode(std::string(kCpuprofileInput));
  EXPECT_EQ(WeighStacks(profile),
            (StackWeights{{"main (a.js:1);(anonymous) (a.js:5)", 700e3},
                          {"(garbage collector)", 200e3}}));
  EXPECT_EQ(profile.threads[0].samples.times_ns,
            (std::vector<int64_t>{100'000, 400'000, 600'000}));
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 0)].line, 6);
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 1)].category,
            Category::kGc);
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 2)].line, 8);
}

TEST(CpuprofileTest, ReadsHitCountsAloneAndTheOldForm) {
  EXPECT_EQ(WeighStacks(Decode(
                Replaced(std::string(kCpuprofileInput), "samples", "x"))),
            (StackWeights{{"main (a.js:1);(anonymous) (a.js:5)", 750e3},
                          {"(garbage collector)", 250e3}}));
  EXPECT_EQ(WeighStacks(Decode(std::string(kOldCpuprofileInput))),
            (StackWeights{{"f (a.js:5)", 5e8}}));
}

TEST(CpuprofileTest, ReadsWhatOlderWritersSave) {
  const auto nested = [](std::string_view node, std::string_view rest) {
    return fmt::format(R"json({{"head": {{"functionName": "(root)", "id": 1,
      "children": [{{"id": 2, {}}}]}}{}}})json",
                       node, rest);
  };
  const std::string f =
      R"("functionName": "f", "url": "a.js", "lineNumber": 5)";
  for (
      const std::string& text : {
          nested(f + R"(, "selfTime": 4)", ""),
          nested(f + R"(, "selfSamplesCount": 4)", ""),
          nested(f + R"(, "hitCount": 4)",
                 R"(, "startTime": 0, "endTime": 4000)"),
          nested(f + R"(, "hitCount": 4)",
                 R"(, "startTime": 0, "endTime": 0.004)"),
          // The start and the end are cut to whole seconds.
          nested(
              f,
              R"(, "startTime": 7, "endTime": 7, "samples": [2, 2], "timestamps": [7900000, 7902000])"),
          nested(
              f,
              R"(, "startTime": 7e6, "endTime": 7004000, "samples": [2, 2], "timestamps": [7e6, 7002000, 7004000])"),
          nested(
              R"("callFrame": {"functionName": "f", "url": "a.js", "lineNumber": 4}, "hitCount": 4)",
              ""),
          R"({"id": 3, "result": {"profile": )" +
              nested(f + R"(, "hitCount": 4)", "") + "}}",
      }) {
    EXPECT_EQ(WeighStacks(Decode(text)), (StackWeights{{"f (a.js:5)", 4e6}}))
        << text;
  }
  const Profile lines = Decode(nested(
      f + R"(, "hitCount": 1, "lineTicks": [{"line": 7, "hitCount": 1}])", ""));
  EXPECT_EQ(lines.frames[FrameOfSample(lines, 0, 0)].line, 7);
}

TEST(HeapprofileTest, WeighsBytesAndCountsSamples) {
  const Profile profile = Decode(std::string(kHeapprofileInput));
  EXPECT_EQ(WeighStacks(profile), (StackWeights{{"grow (a.js:1)", 4096}}));
  EXPECT_EQ(profile.weight_types.at(0), (WeightType{"inuse_space", "bytes"}));
  EXPECT_EQ(profile.threads[0].samples.ticks.at(0), 2);
  EXPECT_EQ(ErrorWith(kHeapprofileInput, "4096", "-1"),
            "in: head.children[0].selfSize: a size cannot be negative");
}

TEST(ChromeTraceTest, JoinsTheChunksOfEachProfileIntoAThread) {
  const std::string events(kTraceEventsInput);
  for (const std::string& text :
       {events, R"({"meta": 1, "traceEvents": )" + events + "}"}) {
    const Profile profile = Decode(text);
    EXPECT_EQ(WeighStacks(profile), (StackWeights{{"f (a.js:3)", 400e3},
                                                  {"f (a.js:3);g", 200e3},
                                                  {"h", 100e3}}));
    EXPECT_EQ(profile.threads.at(0).name, "CrRendererMain");
    EXPECT_EQ(profile.threads.at(1).samples.times_ns,
              (std::vector<int64_t>{2'010'000, 2'060'000}));
    EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 1)].line, 5);
  }
  EXPECT_EQ(ErrorWith(events, "[3]", "[4]"),
            "in: [4].args.data.cpuProfile.samples[0]: there is no node 4");
  EXPECT_EQ(DecodeError(R"([{"ph": "B", "name": "f"}])"),
            "in: this Chrome trace holds no CPU profile of V8, and tickwell "
            "does not read its other events");
}

TEST(ChromeTraceTest, CountsAThreadOnceIfTwoProfilersWatchedIt) {
  const std::string whole = fmt::format(
      R"({{"ph": "I", "name": "CpuProfile", "args": {{"data": {{"cpuProfile": {}}}}}}})",
      kCpuprofileInput);
  const Profile profile = Decode("[" + whole + "," + whole + "]");
  EXPECT_EQ(profile.threads.size(), 1);
  EXPECT_EQ(profile.threads[0].samples.size(), 3);
  EXPECT_EQ(profile.recording.warnings.size(), 1);
}

TEST(CpuprofileTest, AFileUrlBecomesAPath) {
  EXPECT_EQ(WeighStacks(Decode(Replaced(std::string(kOldCpuprofileInput),
                                        "a.js", "file:///my%20app/a.js"))),
            (StackWeights{{"f (/my app/a.js:5)", 5e8}}));
}

TEST(CpuprofileTest, NamesThePlaceAndTheCause) {
  EXPECT_EQ(ErrorWith(kCpuprofileInput, "[7, 7, 2]", "[7, 8, 2]"),
            "in: samples[1]: there is no node 8");
  EXPECT_EQ(
      ErrorWith(kCpuprofileInput, "\"id\": 1,", "\"id\": 1, \"parent\": 7,"),
      "in: nodes[1]: the node is its own ancestor: a cycle");
  EXPECT_EQ(ErrorWith(kCpuprofileInput, "[9]", "[9, 7]"),
            "in: nodes[1].parent: node 7 has two parents, or is in a cycle");
  EXPECT_EQ(ErrorWith(kCpuprofileInput, "100, 500,", ""),
            "in: timeDeltas: expected 3 values, found 1");
}

TEST(SpeedscopeTest, ReadsEventsAndGivesEachUnitAColumn) {
  const Profile profile = Decode(std::string(kEventedInput));
  EXPECT_EQ(WeighStacks(profile),
            (StackWeights{{"a", 2e6}, {"a;b (x.py:2)", 3e6}}));
  EXPECT_EQ(profile.threads[0].samples.times_ns.at(0), 1'000'000);
  EXPECT_EQ(WeighStacks(Decode(std::string(kEventedInput), {"space"}))
                .at("a;b (x.py:2)"),
            64);
}

TEST(SpeedscopeTest, JoinsTheRunningLinesOfPySpyOnly) {
  const std::string text = R"({"exporter": "py-spy@0.4", "shared": {"frames": [
    {"name": "f", "file": "a.py", "line": 2}, {"name": "f", "file": "a.py", "line": 3}]},
    "profiles": [{"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": [1, 2]}]})";
  EXPECT_EQ(WeighStacks(Decode(text)), (StackWeights{{"f (a.py:0)", 3}}));
  EXPECT_EQ(WeighStacks(Decode(Replaced(text, "py-spy", "other"))).size(), 2);
}

TEST(SpeedscopeTest, NamesThePlaceAndTheCause) {
  EXPECT_EQ(
      ErrorWith(kEventedInput, "[[0, 1]]", "[[0, 2]]"),
      "in: profiles[1].samples[0][1]: frame 2 is out of range: there are 2");
  EXPECT_EQ(
      ErrorWith(kEventedInput, "\"C\", \"frame\": 1", "\"C\", \"frame\": 0"),
      "in: profiles[0].events[2]: closes a frame that is not the innermost "
      "open one");
  EXPECT_EQ(ErrorWith(kEventedInput, "15", "5"),
            "in: profiles[0].events[2]: the events go back in time");
}

TEST(FirefoxTest, ReadsWhatSamplyWrites) {
  const Profile profile = Decode(std::string(kSamplyInput));
  EXPECT_EQ(
      WeighStacks(profile),
      (StackWeights{
          {"libc.so+0x1f;fib (/a.js:3)", 4}, {"libc.so+0x1f", 1}, {"", 1}}));
  EXPECT_EQ(profile.threads[0].tid, 8);
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 0)].category,
            Category::kJit);
  EXPECT_TRUE(Describe(profile).ends_with("\nio libc.so 1000000 2000000\n"));
}

TEST(FirefoxTest, ReadsSharedTablesWithFlags) {
  const Profile profile = Decode(std::string(kSharedFirefoxInput));
  EXPECT_EQ(WeighStacks(profile),
            (StackWeights{{"libc.so+0x1f;fib (a.js:3)", 5},
                          {"libc.so+0x1f;run (a.ts:20)", 1}}));
  EXPECT_EQ(DescribeFrame(profile, FrameOfSample(profile, 0, 0)),
            "fib kind=1 in=/false defined=a.js:3:0#0 line=4 JIT/Turbofan "
            "inlined=true internal=false module=//false address=0");
  const Frame& native = profile.frames[FrameOfSample(profile, 0, 0, 1)];
  EXPECT_EQ(profile.strings[profile.modules[native.module].build_id], "ab");
  const Frame& mapped = profile.frames[FrameOfSample(profile, 0, 1)];
  EXPECT_EQ(std::pair(mapped.line, mapped.category),
            std::pair(22U, Category::kOther));
  EXPECT_EQ(
      ErrorWith(kSharedFirefoxInput, "Offset\": [0, 1", "Offset\": [0, 2"),
      "in: shared.stackTable.prefixOffset[1]: offset 2 is out of range: there "
      "are 2");
}

TEST(FirefoxTest, TheCodeUnderAScriptFunctionIsInternal) {
  const Profile profile =
      Decode(Replaced(std::string(kSamplyInput), "0x1f", "JS:*fib /a.js:3:1"));
  EXPECT_FALSE(
      profile.frames[FrameOfSample(profile, 0, 0)].is_runtime_internal);
  EXPECT_TRUE(profile.frames[FrameOfSample(profile, 0, 2)].is_runtime_internal);
}

TEST(FirefoxTest, NamesThePlaceAndTheCause) {
  EXPECT_EQ(ErrorWith(kSamplyInput, "[null, 0]", "[1, 0]"),
            "in: threads[0].stackTable.prefix[0]: stack 1 is not an earlier "
            "one, which allows a cycle");
  EXPECT_EQ(ErrorWith(kSamplyInput, "\"func\": [0, 1]", "\"func\": [0, -3]"),
            "in: threads[0].frameTable.func[1]: function -3 is out of range: "
            "there are 2");
  EXPECT_EQ(ErrorWith(kSamplyInput, "49", "76"),
            "in: meta.preprocessedProfileVersion: the format is version 76; "
            "tickwell reads 44 to 75");
}

// A message of numbers, each in a field of its own.
std::string Numbers(std::initializer_list<std::pair<int, uint64_t>> fields) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  for (const auto& [field, value] : fields) message.add_uint64(field, value);
  return bytes;
}

std::string Nested(int field, const std::string& inner) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(field, inner);
  return bytes;
}

// Sparse ids, an unnamed location, milliseconds, and `sample` before the rest.
std::string PprofWith(const std::string& sample) {
  std::string bytes = Nested(1, Numbers({{1, 1}, {2, 2}})) + Nested(2, sample);
  bytes += Nested(4, Numbers({{1, 900}, {2, 5}, {3, 0x7010}}));
  bytes += Nested(4, Numbers({{1, 1}}) + Nested(4, Numbers({{1, 8}, {2, 12}})) +
                         Nested(4, Numbers({{1, 3}})));
  bytes += Nested(3, Numbers({{1, 5}, {2, 0x7000}, {4, 0x100}, {5, 5}}));
  bytes += Nested(5, Numbers({{1, 8}, {2, 3}})) +
           Nested(5, Numbers({{1, 3}, {3, 4}}));
  for (const char* text :
       {"", "delay", "milliseconds", "inner", "outer", "/bin/a"}) {
    bytes += Nested(6, text);
  }
  return bytes;
}

TEST(PprofTest, ReadsPackedAndSingleNumbersSparseIdsAndInlinedLines) {
  const Profile profile =
      Decode(PprofWith(Nested(1, "\x01") + Numbers({{1, 900}, {2, 3}}) +
                       Nested(3, Numbers({{1, 1}, {3, 5}, {4, 2}}))));
  EXPECT_EQ(WeighStacks(profile), (StackWeights{{"a+0x110;outer;inner", 3e6}}));
  EXPECT_TRUE(profile.frames[FrameOfSample(profile, 0, 0)].is_inlined);
  EXPECT_EQ(profile.frames[FrameOfSample(profile, 0, 0)].line, 12);
  EXPECT_NE(Describe(profile).find(" delay=5 milliseconds "),
            std::string::npos);
}

TEST(PprofTest, NamesThePlaceAndTheCause) {
  const std::string place = "in: offset 6: bad pprof data: ";
  EXPECT_EQ(DecodeError(PprofWith(Numbers({{1, 2}, {2, 3}}))),
            place + "there is no location 2");
  EXPECT_EQ(DecodeError(PprofWith(Numbers({{1, 1}}))),
            place + "a sample has 0 values for 1 sample types");
  EXPECT_EQ(
      DecodeError(PprofWith(Numbers({{2, 1}}) + Nested(3, Numbers({{1, 6}})))),
      place + "string 6 is out of range: there are 6");
  EXPECT_EQ(DecodeError(PprofWith(Numbers({{1, 1}})).substr(0, 9)),
            place + "a field is cut short");
}

TEST(PprofTest, RefusesASmallFileThatExpandsToBillionsOfFrames) {
  std::string location = Numbers({{1, 2}});
  for (int line = 0; line < 50'000; ++line) location += Nested(4, "");
  const std::string sample =
      Nested(1, std::string(50'000, '\2')) + Numbers({{2, 1}});
  EXPECT_EQ(DecodeError(PprofWith(sample) + Nested(4, location)),
            "in: offset 6: bad pprof data: more than the limit of 64 frames "
            "for each byte");
}

void Mutate(std::mt19937_64& random, std::string& bytes) {
  static constexpr std::string_view kPieces[] = {
      "-1",    "0",    "4294967296", "1e29",
      "-1e29", "null", "[]",         "\"\"",
      "\n",    " (",   ":",          "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F"};
  const size_t at = random() % bytes.size();
  const size_t digit =
      std::min(bytes.find_first_of("0123456789", at), bytes.size() - 1);
  switch (random() % 6) {
    case 0:
      bytes[at] = random();
      break;
    case 1:
      bytes[at] ^= 1 << random() % 3;
      break;
    case 2:
      bytes[digit] = '0' + random() % 10;
      break;
    case 3:
      bytes.replace(digit, 1, kPieces[random() % std::size(kPieces)]);
      break;
    case 4:
      bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 40));
      break;
    default:
      bytes.erase(at + 1, random() % 2 ? 1 : bytes.size());
  }
}

TEST(MutationTest, EveryReaderGivesAnErrorOrASoundProfileThatCanBeWritten) {
  std::vector<std::string> inputs;
  for (const Format format : kAllFormats)
    inputs.push_back(Encode(RichProfile(), format));
  inputs.push_back(Gunzip(Encode(RichProfile(), Format::kPprof)).value());
  inputs.push_back(PprofWith(Numbers({{1, 1}, {1, 900}, {2, 3}})));
  for (const std::string_view text :
       {kPerfScriptInput, kCpuprofileInput, kOldCpuprofileInput, kEventedInput,
        kSamplyInput, kSharedFirefoxInput, kHeapprofileInput,
        kTraceEventsInput}) {
    inputs.emplace_back(text);
  }
  // 0, unless --gtest_random_seed asks for other mutants.
  std::mt19937_64 random(::testing::GTEST_FLAG(random_seed));
  int accepted = 0;
  for (size_t round = 0; round < 400 * inputs.size(); ++round) {
    std::string bytes = inputs[round % inputs.size()];
    for (uint64_t edits = 1 + random() % 2; edits > 0; --edits)
      Mutate(random, bytes);
    const Result<Profile> profile = DecodeProfile(bytes, "in");
    if (!profile) {
      ASSERT_TRUE(profile.error().message.starts_with("in:")) << round;
      continue;
    }
    ++accepted;
    ASSERT_EQ(FindFault(*profile), "") << round;
    const auto again =
        EncodeProfile(*profile, kAllFormats[random() % std::size(kAllFormats)]);
    if (again && !again->empty()) {
      ASSERT_EQ(DecodeError(*again), "no error") << round;
    }
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace tickwell::testing
