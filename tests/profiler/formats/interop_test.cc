// Real producers' files, and other people's readers of ours. .ci/full-formats
// installs them and says where they are.

#include <simdjson.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "profiler/symbolize/native_frames.h"
#include "tests/profiler/formats/support.h"
#include "tests/support/process.h"

namespace tickwell::testing {
namespace {

using FunctionWeights = std::map<std::string, double>;

constexpr std::string_view kBusyScript = R"(
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 5e5;) fib(22);
)";

constexpr std::string_view kBusyGoProgram = R"(package main
import ("os"; "runtime"; "runtime/pprof")
var kept [][]byte
func mix(x int) int { return x*x%1000003 + 1 }
//go:noinline
func spin() (x int) { for i := 0; i < 1e8; i++ { x = mix(x) }; return }
func main() {
	runtime.MemProfileRate = 1
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	kept = append(kept, make([]byte, 4096+spin()))
	pprof.StopCPUProfile()
	runtime.GC()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
})";

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  EXPECT_NE(value, nullptr) << name << " is not set; run .ci/full-formats";
  return value == nullptr ? "" : value;
}

FunctionWeights SelfByName(const Profile& profile) {
  FunctionWeights self;
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      const StackId stack = thread.samples.stacks[row];
      const double weight = thread.samples.weights[profile.default_weight][row];
      if (stack == StackId::kEmpty || weight == 0) continue;
      const FunctionId leaf =
          profile.frames[profile.stacks.frame(stack)].function;
      self[std::string(profile.strings[profile.functions[leaf].name])] +=
          weight;
    }
  }
  return self;
}

double TotalWeight(const Profile& profile) {
  double total = 0;
  for (const auto& [stack, weight] : WeighStacks(profile)) total += weight;
  return total;
}

// Other readers may show "name (file:line)".
std::string PlainName(const std::string& name) {
  return name.substr(0, name.find(" ("));
}

class InteropTest : public ::testing::Test {
 protected:
  std::string Output(const std::vector<std::string>& command) const {
    const Outcome outcome = Attempt(command);
    EXPECT_EQ(outcome.exit_code, 0) << command[0] << ": " << outcome.err;
    return outcome.out;
  }

  Outcome Attempt(const std::vector<std::string>& command) const {
    return RunProgram(command,
                      {.directory = scratch_.folder(),
                       .environment = {"HOME=" + scratch_.folder(),
                                       "PROFILER_CLI_NO_SYMBOLICATE=1"}});
  }

  Profile Load(const std::string& name, const LoadOptions& options = {}) const {
    const Result<Profile> profile = LoadProfile(scratch_.Path(name), options);
    EXPECT_TRUE(profile) << profile.error().message;
    return profile.value();
  }

  void Save(const Profile& profile, const std::string& name) const {
    EXPECT_TRUE(SaveProfile(profile, FormatByExtension(name).value(),
                            scratch_.Path(name)));
  }

  FunctionWeights SelfInGo(const std::string& file, const std::string& type,
                           const std::string& unit) const {
    std::istringstream lines(Output(
        {Setting("GO"), "tool", "pprof", "-top", "-nodefraction=0",
         "-symbolize=none", "-sample_index=" + type, "-unit=" + unit, file}));
    FunctionWeights self;
    std::string line;
    while (std::getline(lines, line) &&
           line.find("flat%") == std::string::npos) {
    }
    while (std::getline(lines, line)) {
      const double weight = std::stod(line);
      if (weight != 0)
        self[PlainName(line.substr(line.rfind("%  ") + 3))] += weight;
    }
    return self;
  }

  FunctionWeights SelfInSpeedscope(const std::string& file,
                                   double scale) const {
    std::istringstream lines(Output(
        {"node", AbsolutePath("tests/profiler/formats/speedscope_import.js"),
         Setting("NODE_MODULES") + "/speedscope/dist/release", file}));
    FunctionWeights self;
    for (std::string name, rest;
         std::getline(lines, name, '\t') && std::getline(lines, rest);) {
      if (std::stod(rest) != 0)
        self[PlainName(name)] += std::stod(rest) * scale;
    }
    return self;
  }

  FunctionWeights SelfInFirefox(const std::string& file, size_t threads) const {
    const std::string cli = Setting("NODE_MODULES") + "/.bin/profiler-cli";
    // On a busy machine this gives up on its daemon, which starts all the same.
    Attempt({cli, "load", file, "--session", "test"});
    FunctionWeights self;
    simdjson::dom::parser parser;
    for (size_t thread = 0; thread < threads; ++thread) {
      const std::vector<std::string> query = {
          cli,         "thread", "functions", "--json",
          "--session", "test",   "--thread",  fmt::format("t-{}", thread)};
      for (int tries = 0; tries < 60 && Attempt(query).exit_code != 0; ++tries)
        sleep(1);
      const std::string json = Output(query);
      simdjson::dom::array functions;
      if (parser.parse(json)["functions"].get(functions)) break;
      for (const simdjson::dom::element function : functions) {
        self[std::string(function["name"])] +=
            double(function["selfSamples"]) * 1e6;
      }
    }
    Output({cli, "stop", "test"});
    return self;
  }

  Profile SavedByFirefox(const std::string& file) const {
    return Decode(
        Output({"node", AbsolutePath("tests/profiler/formats/firefox_save.js"),
                Setting("NODE_MODULES") +
                    "/@firefox-devtools/profiler-cli/dist/profiler-cli.js",
                file}));
  }

  // False where the machine forbids perf.
  bool RecordWithPerf() const {
    scratch_.Write("busy.js", kBusyScript);
    const Outcome outcome =
        Attempt({"perf", "record", "-g", "-e", "cpu-clock", "-F", "999", "node",
                 "--perf-basic-prof", "busy.js"});
    EXPECT_NE(outcome.exit_code, 127) << "perf is not installed";
    return outcome.exit_code == 0;
  }

  // The number after `title` in a report.
  double PerfsOwnFigure(const std::string& option,
                        const std::string& title) const {
    const std::string report = Output({"perf", "report", option});
    return std::stod(report.substr(report.find(title) + title.size()));
  }

  Scratch scratch_;
};

void ExpectNear(const FunctionWeights& theirs, const FunctionWeights& ours,
                double margin) {
  ASSERT_EQ(theirs.size(), ours.size());
  for (const auto& [name, weight] : ours)
    EXPECT_NEAR(theirs.at(name), weight, margin) << name;
}

TEST_F(InteropTest, NodesFileOpensWithItsSamplesAndTime) {
  scratch_.Write("busy.js", kBusyScript);
  Output({"node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "busy.js"});
  simdjson::dom::parser parser;
  const simdjson::dom::element file =
      parser.load(scratch_.Path("a.cpuprofile"));
  const double start =
      double(file["startTime"]) + double(file["timeDeltas"].at(0));

  const Profile profile = Load("a.cpuprofile");
  EXPECT_EQ(profile.threads.at(0).samples.size(),
            file["samples"].get_array().size());
  EXPECT_NEAR(TotalWeight(profile), (double(file["endTime"]) - start) * 1000,
              1);
  EXPECT_GT(SelfByName(profile)["fib"], TotalWeight(profile) / 2);
}

TEST_F(InteropTest, NodesTraceHasTheStacksOfItsCpuprofile) {
  scratch_.Write("busy.js", kBusyScript);
  Output({"node",
          "--trace-event-categories=disabled-by-default-v8.cpu_profiler",
          "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "busy.js"});
  const double fib = SelfByName(Load("a.cpuprofile"))["fib"];
  EXPECT_NEAR(SelfByName(Load("node_trace.1.log"))["fib"], fib, fib / 10);
}

TEST_F(InteropTest, NodesHeapProfileHasTheBytesThatAreKept) {
  Output(
      {"node", "--heap-prof", "--heap-prof-interval=1024",
       "--heap-prof-name=a.heapprofile", "-e",
       "function grow() { return new Array(1e6).fill(0.5); } kept = grow();"});
  double in_grow = 0;
  for (const auto& [stack, bytes] : WeighStacks(Load("a.heapprofile"))) {
    if (stack.find("grow") != std::string::npos) in_grow += bytes;
  }
  EXPECT_NEAR(in_grow, 8e6, 4e5);
}

TEST_F(InteropTest, PySpysLinesAreOneFunction) {
  scratch_.Write(
      "busy.py",
      "def big(x):\n for i in range(10**7):\n  x += i\n  x ^= 3\nbig(0)\n");
  for (const char* format : {"raw", "speedscope"}) {
    // It may fail at the end, when its child has gone.
    Attempt({Setting("PY_SPY"), "record", "-f", format, "-o", format, "--",
             "/usr/bin/python3", "busy.py"});
    const StackWeights stacks = WeighStacks(Load(format));
    EXPECT_EQ(std::ranges::count_if(stacks,
                                    [](const auto& entry) {
                                      return entry.first.find("big (") !=
                                             std::string::npos;
                                    }),
              1)
        << format;
  }
}

TEST_F(InteropTest, PerfScriptOpensWithPerfsTotalsWhateverItsFields) {
  if (!RecordWithPerf()) GTEST_SKIP() << "this machine forbids perf";
  const double samples = PerfsOwnFigure("--stats", "SAMPLE events:");
  const double events = PerfsOwnFigure("--stdio", "Event count (approx.):");
  for (const char* option :
       {"--header", "-G", "--ns", "-F+pid", "-F-dso,-sym,-symoff",
        "--show-mmap-events", "--show-task-events", "--show-round-events",
        "-F+misc", "-F+srccode", "-F+insn", "-Fperiod,ip,sym",
        "-Fcomm,period,event,ip,sym,dso"}) {
    SCOPED_TRACE(option);
    scratch_.Write("perf.txt", Output({"perf", "script", option}));
    EXPECT_EQ(TotalWeight(Load("perf.txt", {"samples"})), samples);
    EXPECT_EQ(TotalWeight(Load("perf.txt")), events);
  }
  EXPECT_GT(SelfByName(Load("perf.txt"))["fib"], events / 4);
}

TEST_F(InteropTest, SamplysFileOpensWithPerfsTotalAndWithSymbols) {
  if (!RecordWithPerf()) GTEST_SKIP() << "this machine forbids perf";
  Output({Setting("SAMPLY"), "import", "--save-only", "-o", "a.json.gz",
          "perf.data"});
  const Profile profile = NameNativeFrames(Load("a.json.gz"));
  EXPECT_EQ(TotalWeight(profile), PerfsOwnFigure("--stats", "SAMPLE events:"));
  double under_start = 0;
  for (const auto& [stack, weight] : WeighStacks(profile)) {
    if (stack.find("node::Start") != std::string::npos) under_start += weight;
  }
  EXPECT_GT(under_start, TotalWeight(profile) / 4);
  EXPECT_EQ(WeighStacks(NameNativeFrames(SavedByFirefox("a.json.gz"))),
            WeighStacks(profile));
}

TEST_F(InteropTest, GosFilesOpenWithGosFigures) {
  scratch_.Write("busy.go", kBusyGoProgram);
  Output({Setting("GO"), "run", "busy.go"});
  const FunctionWeights cpu = SelfByName(Load("cpu.pprof"));
  EXPECT_TRUE(cpu.contains("main.mix"));
  EXPECT_EQ(cpu, SelfInGo("cpu.pprof", "cpu", "ns"));
  EXPECT_EQ(SelfByName(Load("heap.pprof", {"alloc_space"})),
            SelfInGo("heap.pprof", "alloc_space", "B"));
}

TEST_F(InteropTest, GoReadsOurPprofAndWeReadItsRewrite) {
  const Profile profile = RandomProfile(2);
  Save(profile, "a.pb.gz");
  EXPECT_EQ(SelfInGo("a.pb.gz", "cpu", "ns"), SelfByName(profile));
  Output({Setting("GO"), "tool", "pprof", "-symbolize=none", "-proto",
          "-output=b.pb.gz", "a.pb.gz"});
  EXPECT_EQ(WeighStacks(Load("b.pb.gz")), WeighStacks(profile));
}

TEST_F(InteropTest, GoReadsEachOfSeveralSampleTypes) {
  Save(ProfileOfSeveralModes(), "a.pb.gz");
  EXPECT_EQ(SelfInGo("a.pb.gz", "samples", "count"),
            (FunctionWeights{{"work", 3}}));
  EXPECT_EQ(SelfInGo("a.pb.gz", "cpu", "ns"), (FunctionWeights{{"work", 3e6}}));
  EXPECT_EQ(SelfInGo("a.pb.gz", "alloc_space", "B"),
            (FunctionWeights{{"grow", 4096}}));
  EXPECT_EQ(SelfInGo("a.pb.gz", "lock", "ns"),
            (FunctionWeights{{"[lock]", 2e6}}));
}

TEST_F(InteropTest, OtherReadersWeighOurWaits) {
  const FunctionWeights ours = SelfByName(SleepingProfile());
  for (const char* name : {"a.speedscope.json", "a.json"})
    Save(SleepingProfile(), name);
  EXPECT_EQ(SelfInSpeedscope("a.speedscope.json", 1), ours);
  FunctionWeights theirs = SelfInFirefox("a.json", 1);
  theirs.erase("main");
  ExpectNear(theirs, ours, 100);
}

TEST_F(InteropTest, WeReadWhatTheFirefoxProfilerMakesOfOurFile) {
  for (const Profile& profile :
       {RichProfile(), RandomProfile(2), SleepingProfile()}) {
    Save(profile, "a.json");
    EXPECT_EQ(Describe(SavedByFirefox("a.json")), Describe(Load("a.json")));
  }
}

TEST_F(InteropTest, SpeedscopeReadsOurFiles) {
  const Profile profile = RandomProfile(2);
  for (const char* name : {"a.speedscope.json", "a.folded", "a.cpuprofile"})
    Save(profile, name);
  EXPECT_EQ(SelfInSpeedscope("a.speedscope.json", 1), SelfByName(profile));
  EXPECT_EQ(SelfInSpeedscope("a.folded", 1000), SelfByName(profile));
  // It gives the last sample of any cpuprofile no time.
  Profile expected = Load("a.cpuprofile");
  EXPECT_EQ(SelfByName(expected), SelfByName(profile));
  expected.threads[0].samples.weights[0].back() = 0;
  EXPECT_EQ(SelfInSpeedscope("a.cpuprofile", 1000), SelfByName(expected));
}

TEST_F(InteropTest, TheFirefoxProfilerReadsOurFile) {
  for (const Profile& profile : {RichProfile(), RandomProfile(2)}) {
    Save(profile, "a.json.gz");
    FunctionWeights theirs = SelfInFirefox("a.json.gz", profile.threads.size());
    std::erase_if(theirs, [](const auto& entry) { return entry.second == 0; });
    ExpectNear(theirs, SelfByName(profile), 100);  // It adds up 32-bit floats.
  }
}

}  // namespace
}  // namespace tickwell::testing
