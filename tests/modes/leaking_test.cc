// The memory of real programs, under `tickwell record`.

#include "profiler/base/files.h"
#include "tests/modes/modes.h"

namespace tickwell::testing {
namespace {

constexpr char kLeaking[] = "tests/modes/leaking";
// At the default interval its largest leak has a standard error of 2%, and a
// bound of 5% would fail by chance.
constexpr char kManySamples[] = "--alloc-interval=32768";

class AllocatorTest : public ModesTest,
                      public ::testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, AllocatorTest,
                         ::testing::Values("", "libjemalloc.so.2",
                                           "libmimalloc.so.2"));

TEST_P(AllocatorTest, EachLeakHasItsTrueBytesOnce) {
  // mimalloc's `new` aborts where it should throw, so that part is left out.
  const bool can_throw = !Has(GetParam(), "mimalloc");
  const auto left =
      Measure({kLeaking, can_throw ? "throw" : "quiet"},
              {"--mode", "alloc", kManySamples},
              {.environment = {std::string("LD_PRELOAD=") + GetParam()}});
  const Findings live = Of("inuse_space");
  SCOPED_TRACE(live.Dump());
  ASSERT_EQ(left.size(), 8U);
  double all = 0;
  for (const auto& [function, bytes] : left) {
    EXPECT_NEAR(live.Self(function) * live.weight() / bytes, 1,
                function == "RememberRequest" ? 0.05 : 0.15)
        << function;
    all += bytes;
  }
  EXPECT_NEAR(live.weight() / all, 1, 0.05);
  EXPECT_EQ(live.Total("ParseHeaders") + live.Total("FreeElsewhere"), 0);
  EXPECT_GT(Of("alloc_space").Total("ParseHeaders"), 0.3);
  const std::string top =
      Report({"--sample-type", "inuse_space", "--top", "1"});
  EXPECT_TRUE(Has(top, "RememberRequest") && !Has(top, "arning")) << top;
}

TEST_F(ModesTest, WhatARuntimeReportsIsNotCountedAgain) {
  Measure({"tests/modes/own_heap"},
          {"--mode", "alloc", "--alloc-interval", "65536"});
  const Findings found = Of("alloc_space");
  EXPECT_NEAR(found.weight(), 60e6, 4e6) << found.Dump();
  EXPECT_NEAR(found.Count("bytes_left_to_runtime"), 40e6, 4e6);
}

TEST_F(ModesTest, AProgramWithItsOwnMallocIsToldSoBeforeItRuns) {
  const std::string err =
      Record({"tests/modes/own_malloc"}, {"--mode", "alloc"}).err;
  EXPECT_LT(err.find("own_malloc brings its own malloc"), err.find("started"))
      << err;
  EXPECT_EQ(err.find("own_malloc brings"), err.rfind("own_malloc brings"));
  // One that a script starts can be told only afterwards.
  EXPECT_TRUE(Has(
      Record({"sh", "-c", "tests/modes/own_malloc"}, {"--mode", "alloc"}).err,
      "own_malloc brings its own malloc"));
}

TEST_F(ModesTest, AStaticOrMuslProgramIsToldWhatIsNotSeen) {
  const std::string source =
      scratch_.Write("app.c", "int main(void) { return 0; }");
  const std::string program = scratch_.Path("app");
  ASSERT_EQ(RunProgram({"musl-gcc", source, "-o", program}).exit_code, 0);
  const Outcome run = Record({program}, {"--mode", "alloc,lock"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(Has(run.err, "app uses musl")) << run.err;
  ASSERT_EQ(
      RunProgram({"musl-gcc", "-static", source, "-o", program}).exit_code, 0);
  EXPECT_TRUE(Has(Record({program}, {"--mode", "cpu,alloc"}).err,
                  "app is statically linked"));
}

TEST_F(ModesTest, APluginOfACProgramKeepsItsOwnNew) {
  const Outcome run = Record(
      {"tests/modes/plugin_host", AbsolutePath("tests/modes/own_new.so")},
      {"--mode", "alloc,lock"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(ModesTest, AnyLuaHasItsAllocationsAndOurFunctionsAreNoLeaf) {
  for (const char* lua : {"lua5.1", "lua5.3", "lua5.4"}) {
    Measure({lua, "-e",
             "function fill() local t = {} for i = 1, 2e5 do t[i] = {i} end "
             "end fill()"},
            {"--mode", "alloc"});
    const Findings found = Of("alloc_space");
    EXPECT_GT(found.Self("fill"), 0.9) << found.Dump();
    // At this interval, what we allocate at the start would be sure to show.
    Measure({lua, "-e", "local t = {}"},
            {"--mode", "alloc", "--alloc-interval", "64"});
    const Findings start = Of("alloc_space");
    const tickwell::Profile& profile = start.profile();
    for (const StackId stack : profile.threads.at(0).samples.stacks) {
      const Frame& leaf = profile.frames[profile.stacks.frame(stack)];
      EXPECT_FALSE(
          Has(std::string(profile.strings[profile.modules[leaf.module].path]),
              "libtickwell"));
    }
    EXPECT_EQ(start.Total("tw_adapter_attach"), 0) << start.Dump();
  }
}

Words TypesIn(const Findings& found) {
  Words types;
  for (const WeightType& type : found.profile().weight_types)
    types.push_back(type.type);
  return types;
}

TEST_F(ModesTest, SeveralModesGiveOneFileWithATypeForEach) {
  const std::string both =
      std::string(kLeaking) + " quiet; tests/modes/waiting table 0";
  const auto truth =
      Measure({"sh", "-c", both}, {"--mode", "Lock,cpu,alloc", kManySamples});
  EXPECT_EQ(TypesIn(Of("cpu")),
            (Words{"cpu", "alloc_space", "inuse_space", "alloc_objects",
                   "inuse_objects", "lock", "lock_holder"}));
  EXPECT_EQ(Of("cpu").profile().recording.mode, "cpu,alloc,lock");
  EXPECT_GT(Of("cpu").Total("ParseHeaders"), 0);
  EXPECT_NEAR(Of("lock").weight() / truth.at("waited"), 1, 0.1);
  const Findings live = Of("inuse_space");
  EXPECT_NEAR(live.Self("RememberRequest") * live.weight() /
                  truth.at("RememberRequest"),
              1, 0.05);

  const std::string pprof = scratch_.Path("out.pb.gz");
  ASSERT_EQ(RunTickwell({"convert", output_, "-o", pprof}).exit_code, 0);
  for (const auto& [type, function] : {std::pair("cpu", "ParseHeaders"),
                                       {"inuse_space", "RememberRequest"},
                                       {"lock", "ReadTable"}}) {
    const Outcome read =
        RunProgram({"/usr/lib/go-1.19/bin/go", "tool", "pprof",
                    "-symbolize=none", "-top", "-sample_index", type, pprof},
                   {.environment = {"HOME=" + scratch_.folder()}});
    EXPECT_TRUE(Has(read.out, function)) << read.out << read.err;
  }
}

TEST_F(ModesTest, EachWindowHasEveryType) {
  Measure({"sh", "-c", std::string(kLeaking) + " quiet; sleep 0.5"},
          {"--mode", "wall,alloc", "--rotate", "0.2", kManySamples});
  double slept = 0;
  double leaked = 0;
  const Words windows = scratch_.List("out.");
  EXPECT_GE(windows.size(), 3U);
  for (const std::string& window : windows) {
    const Findings wall = Findings::OfFile(window, "wall");
    const Findings live = Findings::OfFile(window, "inuse_space");
    if (wall.weight() != 0) slept += wall.Total("[sleep]") * wall.weight();
    if (live.weight() != 0)
      leaked += live.Self("RememberRequest") * live.weight();
  }
  EXPECT_NEAR(slept, 0.5e9, 0.1e9);
  EXPECT_NEAR(leaked, 100e6, 5e6);
}

TEST_F(ModesTest, ARecordingCanGoStraightToAPicture) {
  for (const auto& [name, text] :
       {std::pair("out.svg", "RememberRequest"), {"out.html", "<html"}}) {
    const Outcome run = RunTickwell(
        {"record", "--mode", "alloc", "-o", scratch_.Path(name), kLeaking});
    ASSERT_EQ(run.exit_code, 0) << run.err;
    const std::string picture = ReadFile(scratch_.Path(name)).value();
    EXPECT_TRUE(picture.starts_with('<') && Has(picture, text)) << name;
  }
}

TEST_F(ModesTest, ModesThatCannotWorkAreRefused) {
  for (const auto& [flags, message] :
       std::vector<std::pair<Words, std::string>>{
           {{"--mode", "cpu,heap"}, "found \"heap\""},
           {{"--mode", "cpu,"}, "found \"\""},
           {{"--tasks"}, "--tasks needs --mode wall"},
           {{"--mode", "cpu,lock", "--engine", "outside"},
            "--mode lock needs the sampler inside"}}) {
    const Outcome run = Record({"true"}, flags);
    EXPECT_NE(run.exit_code, 0);
    EXPECT_TRUE(Has(run.err, message)) << run.err;
  }
}

}  // namespace
}  // namespace tickwell::testing
