#include <cmath>

#include "profiler/formats/gzip.h"
#include "tests/profiler/formats/support.h"
#include "tests/support/process.h"

namespace tickwell::testing {
namespace {

StackWeights InNanoseconds(const Profile& profile, Format format) {
  StackWeights weights = WeighStacks(profile);
  for (auto& [stack, weight] : weights) {
    weight = std::round(format == Format::kFolded ? weight * 1000 : weight);
  }
  return weights;
}

Profile OneSampleOf(const std::vector<std::string>& names,
                    double weight = 1e6) {
  Profile profile = {.weight_types = {{"cpu", "nanoseconds"}}, .threads = {{}}};
  StackId stack = StackId::kEmpty;
  for (const std::string& name : names) {
    stack = profile.stacks.Intern(
        stack, profile.frames.Intern({profile.InternNativeFunction(name, "")}));
  }
  profile.threads[0].samples.Append({.stack = stack}, weight);
  return profile;
}

TEST(RoundTripTest, EveryFormatKeepsTheTimeOfEveryStackGzippedOrNot) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Profile profile = RandomProfile(seed);
    for (const Format format : kAllFormats) {
      SCOPED_TRACE(
          fmt::format("seed {}, format {}", seed, static_cast<int>(format)));
      const std::string bytes = Encode(profile, format);
      const Profile read = Decode(seed % 2 ? Gzip(bytes).value() : bytes);
      ASSERT_EQ(InNanoseconds(read, format), WeighStacks(profile));
      if (format != Format::kFolded && format != Format::kCpuprofile) {
        ASSERT_EQ(read.threads.size(), profile.threads.size());
        ASSERT_EQ(read.threads.back().name, "t1");
      }
    }
  }
}

TEST(RoundTripTest, PprofKeepsLabelsStatesInliningAndEveryWeight) {
  const Profile read = Decode(Encode(RichProfile(), Format::kPprof));
  const Thread& thread = read.threads.at(0);
  EXPECT_EQ(
      std::tuple(thread.name, thread.tid, thread.pid, thread.process_name),
      std::tuple("main", 10, 10, "vm"));
  EXPECT_EQ(thread.samples.ticks, (std::vector<uint32_t>{1, 3}));
  EXPECT_EQ(thread.samples.weights,
            (std::vector<std::vector<double>>{{1, 3}, {64, 0}, {1e6, 3e6}}));
  EXPECT_EQ(read.default_weight, 2);
  EXPECT_NE(Describe(read).find("state=script route=/a user=ann"),
            std::string::npos);
  EXPECT_EQ(DescribeFrame(read, FrameOfSample(read, 0, 0)),
            "step kind=1 in=app.lua/false defined=app.lua:7:3#0 line=9 other/ "
            "inlined=true internal=false module=//false address=0");
  EXPECT_EQ(
      DescribeFrame(read, FrameOfSample(read, 0, 0, 2)),
      "run kind=0 in=vm/true defined=vm.c:40:0#0 line=44 other/ inlined=false "
      "internal=false module=/bin/vm/ab12/false address=1234");
  EXPECT_EQ(
      read.functions[read.frames[FrameOfSample(read, 0, 1)].function].kind,
      FunctionKind::kBuiltin);
  EXPECT_EQ(read.recording.period_ns, 1'000'000);
  EXPECT_EQ(read.recording.start_unix_ns,
            RichProfile().recording.start_unix_ns);
  EXPECT_EQ(read.recording.warnings,
            (std::vector<std::string>{"the rate was lowered",
                                      "ring_full = 2: ticks dropped"}));
}

TEST(RoundTripTest, FirefoxKeepsTimesMarkersCategoriesAndInlining) {
  const Profile read = Decode(Encode(RichProfile(), Format::kFirefox));
  const Samples& samples = read.threads.at(0).samples;
  EXPECT_EQ(samples.times_ns, (std::vector<int64_t>{1'000'000, 4'000'000}));
  EXPECT_EQ(samples.ticks, (std::vector<uint32_t>{1, 3}));
  EXPECT_EQ(read.weight_types.at(0), (WeightType{"cpu", "nanoseconds"}));
  EXPECT_NE(Describe(read).find(
                "load app.lua 0 2000000\nready  3000000 -1\nworker 11 10 vm"),
            std::string::npos);
  EXPECT_EQ(DescribeFrame(read, FrameOfSample(read, 0, 0)),
            "step kind=1 in=app.lua/false defined=app.lua:7:3#0 line=9 JIT/ "
            "inlined=true internal=false module=//false address=0");
  EXPECT_EQ(read.strings[read.frames[FrameOfSample(read, 0, 0, 1)].subcategory],
            "tier 2");
  EXPECT_EQ(
      DescribeFrame(read, FrameOfSample(read, 0, 0, 2)),
      "run kind=0 in=vm/true defined=vm.c:40:0#0 line=44 native/ inlined=false "
      "internal=false module=/bin/vm/ab12/false address=1234");
  EXPECT_EQ(read.recording.warnings.size(), 2);
}

TEST(RoundTripTest, CpuprofileResamplesUnequalWeightsAndKeepsLines) {
  Profile profile = RichProfile();
  profile.threads[0].samples.ticks = {7, 1};  // Their weights are 1 and 3 ms.
  profile.threads.pop_back();
  const Profile read = Decode(Encode(profile, Format::kCpuprofile));
  EXPECT_EQ(read.threads[0].samples.weights[0], std::vector<double>(8, 5e5));
  EXPECT_EQ(read.frames[FrameOfSample(read, 0, 1)].line, 9);
  EXPECT_EQ(read.DisplayName(read.frames[FrameOfSample(read, 0, 2)].function),
            "sort");
}

TEST(RoundTripTest, NoNameBreaksAFile) {
  const std::string odd = std::string("q\"\\\n\r\t") + '\0' + "\u00e9";
  const Profile profile =
      OneSampleOf({"a;b", odd, "x\xFF\xC3", "\xED\xA0\x80", "n 5"});
  const std::string tail = ";x\uFFFD\uFFFD;\uFFFD\uFFFD\uFFFD;n 5";
  for (const Format format : kAllFormats) {
    std::string expected = fmt::format("a;b;{}{}", odd, tail);
    if (format == Format::kFolded) expected = "a:b;q\"\\    \u00e9" + tail;
    if (format == Format::kTw) expected = WeighStacks(profile).begin()->first;
    EXPECT_EQ(InNanoseconds(Decode(Encode(profile, format)), format),
              (StackWeights{{expected, 1e6}}));
  }
}

TEST(RoundTripTest, AFoldedStackNeverLooksLikeSomethingElse) {
  for (const char* root :
       {"# note", "{\"a\"", "{}", "job 7 1.5: x", "PERFILE2"}) {
    const Profile read =
        Decode(Encode(OneSampleOf({root, "f"}), Format::kFolded));
    EXPECT_EQ(WeighStacks(read),
              (StackWeights{{root + std::string(";f"), 1000}}));
  }
}

TEST(RoundTripTest, ASampleWithoutAStackKeepsItsWeight) {
  for (const Format format : kAllFormats) {
    EXPECT_EQ(
        InNanoseconds(Decode(Encode(OneSampleOf({}), format)), format),
        (StackWeights{{format == Format::kFolded ? "[no stack]" : "", 1e6}}));
  }
}

TEST(RoundTripTest, AProfileWithoutSamplesCanBeWritten) {
  for (const Format format : kAllFormats) {
    const std::string bytes = Encode(Profile{}, format);
    EXPECT_TRUE(format == Format::kFolded ? bytes.empty()
                                          : WeighStacks(Decode(bytes)).empty());
  }
}

TEST(RoundTripTest, AVeryDeepStackSurvives) {
  constexpr size_t kDepth = 100'000;
  const Profile profile = OneSampleOf(std::vector<std::string>(kDepth, "f"));
  for (const Format format : kAllFormats) {
    const Profile read = Decode(Encode(profile, format));
    EXPECT_EQ(Index(read.threads.at(0).samples.stacks.at(0)), kDepth);
  }
}

TEST(SaveTest, RefusesWhatAFormatCannotHold) {
  Profile deep = OneSampleOf(std::vector<std::string>(100'000, "f"));
  for (uint32_t row = 1; row < deep.stacks.size(); ++row) {
    deep.threads[0].samples.Append({.stack = StackId{row}}, 1);
  }
  for (const Format format :
       {Format::kFolded, Format::kPprof, Format::kSpeedscope}) {
    const Result<std::string> bytes = EncodeProfile(deep, format);
    ASSERT_FALSE(bytes);
    EXPECT_NE(bytes.error().message.find("limit of"), std::string::npos);
  }
  for (const Format format :
       {Format::kFolded, Format::kCpuprofile, Format::kSpeedscope}) {
    EXPECT_FALSE(EncodeProfile(OneSampleOf({"f"}, -1), format));
  }
  Profile bytes = RichProfile();
  bytes.threads.pop_back();
  bytes.default_weight = 0;
  EXPECT_FALSE(EncodeProfile(bytes, Format::kCpuprofile));
}

TEST(SaveTest, TellsFormatsByNameAndExtension) {
  EXPECT_EQ(FormatByName("Firefox"), Format::kFirefox);
  EXPECT_EQ(FormatByName("svg"), std::nullopt);
  EXPECT_EQ(FormatByExtension("a.PB.gz"), Format::kPprof);
  EXPECT_EQ(FormatByExtension("a.speedscope.json"), Format::kSpeedscope);
  EXPECT_EQ(FormatByExtension("a.json.gz"), Format::kFirefox);
  EXPECT_EQ(FormatByExtension("a.tw/out"), std::nullopt);
}

TEST(LoadTest, MergesFilesOfSeveralFormatsAndNamesOneThatDoesNotFit) {
  const Scratch scratch;
  std::vector<std::string> paths = {scratch.Path("a.tw.gz"), scratch.Path("b")};
  ASSERT_TRUE(SaveProfile(OneSampleOf({"f"}), Format::kTw, paths[0]));
  ASSERT_TRUE(SaveProfile(OneSampleOf({"f"}), Format::kSpeedscope, paths[1]));
  EXPECT_EQ(WeighStacks(LoadProfiles(paths).value()),
            (StackWeights{{"f", 2e6}}));

  paths.push_back(scratch.Write("c", "f 5\n"));
  const Result<Profile> refused = LoadProfiles(paths);
  ASSERT_FALSE(refused);
  EXPECT_TRUE(refused.error().message.starts_with(paths[2] + ": cannot merge"));
  EXPECT_EQ(WeighStacks(LoadProfiles(paths, {"samples"}).value()),
            (StackWeights{{"f", 7}}));
}

TEST(LoadTest, ChoosesASampleType) {
  const std::string bytes = Encode(RichProfile(), Format::kPprof);
  EXPECT_EQ(Decode(bytes, {"alloc_space"}).default_weight, 1);
  EXPECT_EQ(DecodeError(bytes, {"wall"}),
            "in: there is no sample type \"wall\"; it has samples (count), "
            "alloc_space (bytes), cpu (nanoseconds)");
}

TEST(LoadTest, SaysWhatItCannotRead) {
  using namespace std::string_literals;
  EXPECT_EQ(DecodeError(""), "in: the file is empty");
  EXPECT_EQ(DecodeError("\177ABC\2\1"),
            "in: offset 0: not a profile in any format that tickwell reads");
  EXPECT_EQ(DecodeError("PERFILE2h\0"s),
            "in: this is perf's own file; read the output of `perf script`");
  EXPECT_EQ(DecodeError("{}"),
            "in: this JSON is not a profile in any format that tickwell reads");
  EXPECT_EQ(DecodeError("{\"nodes\": [1,"),
            "in: offset 13: bad JSON: the file is cut short");
  EXPECT_EQ(DecodeError("{\"a\":" + std::string(5000, '[') +
                        std::string(5000, ']') + "}"),
            "in: the JSON nests deeper than the limit of 4096");
}

TEST(LoadTest, NamesAKnownFormatThatItDoesNotRead) {
  using namespace std::string_literals;
  std::string perfetto;
  for (int packet = 0; packet < 100; ++packet) perfetto += "\n\2\x08\1";
  for (const auto& [bytes, name] :
       std::vector<std::pair<std::string, std::string>>{
           {"FLR\0\0\2"s, "a Java Flight Recorder file"},
           {"version: 1\ncreator: callgrind-3.19\npid: 7\n",
            "a Callgrind profile"},
           {"desc: (none)\ncmd: dd if=x\ntime_unit: i\n", "a Massif profile"},
           {"goroutine profile: total 4\n1 @ 0x43 0x44\n",
            "a Go profile as text"},
           {"#\n# Samples: 12  of event 'cycles'\n  75.00%  p  p  [.] hot\n",
            "the output of `perf report`"},
           {R"({"snapshot": {"meta": {"node_fields": []}}, "nodes": [1]})",
            "a V8 heap snapshot"},
           {Gzip("<?xml?>\n<svg>").value(), "an SVG picture"},
           {perfetto, "a Perfetto trace"},
       }) {
    const std::string error = DecodeError(bytes);
    EXPECT_TRUE(error.starts_with("in: this is " + name + ", which")) << error;
  }
  EXPECT_EQ(DecodeError("heap_v2/main 5\n"), "no error");
}

TEST(LoadTest, PassesOverAnEmptyDefaultTypeOnceFilesAreMerged) {
  Profile profile = OneSampleOf({"f"});
  profile.weight_types.push_back({"lock", "nanoseconds"});
  profile.threads[0].samples.weights.push_back({0});
  profile.default_weight = 1;
  const std::string empty = Encode(profile, Format::kPprof);
  EXPECT_EQ(WeighStacks(Decode(empty)), (StackWeights{{"f", 1e6}}));
  EXPECT_EQ(Decode(empty).recording.warnings.at(0),
            "the default sample type, lock, is zero throughout, so cpu is the "
            "default instead; --sample-type chooses another");
  EXPECT_EQ(WeighStacks(Decode(empty, {"lock"})), (StackWeights{{"f", 0}}));

  profile.threads[0].samples.weights[1] = {5};
  const Scratch scratch;
  const std::vector<std::string> paths = {
      scratch.Write("a", empty),
      scratch.Write("b", Encode(profile, Format::kPprof))};
  EXPECT_EQ(WeighStacks(LoadProfiles(paths).value()), (StackWeights{{"f", 5}}));
}

TEST(GzipTest, ReadsEveryMemberAndRefusesCutsAndBombs) {
  const std::string member = Gzip("f 1\n").value();
  EXPECT_EQ(WeighStacks(Decode(member + member)), (StackWeights{{"f", 2}}));
  EXPECT_EQ(DecodeError(member.substr(0, 12)),
            "in: offset 12: the gzip data is cut short");

  // "\0", then 258 more of it for every two bits, in a block that never ends.
  const std::string bomb = std::string(
                               "\x1f\x8b\x08\0\0\0\0\0\0\x03\xec\xc1\x01\x01\0"
                               "\0\0\x80\x90\xfe\xaf\xee\x08\x0a",
                               24) +
                           std::string(8 << 20, '\0');
  EXPECT_EQ(DecodeError(bomb),
            "in: unpacks to more than the limit of 400 times its size");
}

}  // namespace
}  // namespace tickwell::testing
