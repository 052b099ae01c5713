// Scripts that esbuild has made from TypeScript.

#include <filesystem>

#include "profiler/base/files.h"
#include "tests/e2e/recording.h"
#include "tests/support/run_in.h"

namespace tickwell::testing {
namespace {

constexpr char kSource[] = R"(interface Unused { size: number }
const greeting: string = "héllo 😀";

function computeSlowly(turns: number): number {
  let sum = greeting.length;
  for (let i = 0; i < turns; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

const keepBusy = (seconds: number) => {
  while (process.cpuUsage().user < seconds * 1e6) computeSlowly(1e6);
};
[0.5].forEach(keepBusy);
console.log(greeting, computeSlowly(1));
)";

class SourceMapTest : public RecordingTest {
 protected:
  void SetUp() override {
    if (!IsInstalled("node")) GTEST_SKIP() << "node is not installed";
    scratch_.Write("app.ts", kSource);
  }

  void Build(const Words& flags) {
    Words command = {"esbuild", "app.ts", "--bundle", "--charset=utf8",
                     "--outfile=out/app.js"};
    command.insert(command.end(), flags.begin(), flags.end());
    RunIn(scratch_, command);
  }

  void ExpectOriginal(const std::string& file) {
    const std::string report = RunTickwell({"report", file, "--top", "0"}).out;
    EXPECT_TRUE(Has(report, "computeSlowly (" + scratch_.Path("app.ts:4)")))
        << report;
    EXPECT_TRUE(Has(report, "keepBusy (" + scratch_.Path("app.ts:10)")))
        << report;
  }

  const std::string bundle_ = scratch_.Path("out/app.js");
};

TEST_F(SourceMapTest, GivesOriginalNamesFilesAndLines) {
  for (const Words& flags : {Words{"--sourcemap"},
                             {"--sourcemap", "--minify"},
                             {"--sourcemap=inline", "--minify"}}) {
    SCOPED_TRACE(flags.back());
    Build(flags);
    const Findings found = Profile({"node", bundle_});
    ExpectOriginal(output_);
    EXPECT_GT(found.Line("computeSlowly", 6),
              0.7 * found.Self("computeSlowly"));
    EXPECT_FALSE(found.Warns("source map"));
  }
}

TEST_F(SourceMapTest, AppliesToACpuprofile) {
  Build({"--sourcemap", "--minify"});
  RunIn(scratch_,
        {"node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", bundle_});
  ExpectOriginal(scratch_.Path("a.cpuprofile"));
}

TEST_F(SourceMapTest, ACpuprofileKeepsTheLinesOfAScriptThatWasEditedSince) {
  Build({"--minify-whitespace"});
  RunIn(scratch_,
        {"node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", bundle_});
  scratch_.Write("out/app.js", "");
  EXPECT_TRUE(Has(RunTickwell({"report", scratch_.Path("a.cpuprofile")}).out,
                  "computeSlowly (" + bundle_ + ":1)"));
}

TEST_F(SourceMapTest, ABadMapGivesGeneratedPlacesAndOneWarning) {
  Build({"--sourcemap"});
  const std::string stale = ReadFile(bundle_ + ".map").value();
  Build({"--sourcemap", "--minify"});
  for (const auto& [map, cause] : {std::pair(stale, "another build"),
                                   {stale.substr(0, 100), "damaged"},
                                   {"", "cannot be read"}}) {
    scratch_.Write("out/app.js.map", map);
    if (map.empty()) std::filesystem::remove(bundle_ + ".map");
    const Findings found = Profile({"node", bundle_});
    EXPECT_EQ(std::ranges::count_if(
                  found.profile().recording.warnings,
                  [&](const auto& warning) { return Has(warning, bundle_); }),
              1);
    EXPECT_TRUE(found.Warns(cause)) << cause;
    EXPECT_TRUE(
        Has(RunTickwell({"report", output_}).out, "(" + bundle_ + ":1"));
  }
}

TEST_F(SourceMapTest, CodeThatALoaderChangedHasNoWrongLines) {
  Build({"--minify-whitespace"});
  const Findings found = Profile({"node", "-e", R"(
      require.extensions[".ts"] = (module, file) =>
          module._compile(fs.readFileSync(process.argv[1], "utf8"), file);
      require(process.argv[2]))",
                                  bundle_, scratch_.Path("app.ts")});
  EXPECT_GT(found.Line("computeSlowly", 0), 0.5) << found.Dump();
  EXPECT_TRUE(found.Warns("app.ts: it is not the text that ran"));
}

TEST_F(SourceMapTest, SnapshotsAndCodeCachesWorkAsWithoutUs) {
  scratch_.Write("start.js", R"(v8 = require("v8");
      v8.startupSnapshot.setDeserializeMainFunction(function resumed() {
        while (process.cpuUsage().user < 3e5) for (let i = 0; i < 1e6; i++);
      }))");
  RunIn(scratch_, {"node", "--snapshot-blob", "start.blob", "--build-snapshot",
                   "start.js"});
  EXPECT_GT(Profile({"node", "--snapshot-blob", scratch_.Path("start.blob")})
                .Total("resumed"),
            0.3);

  const std::string cache = scratch_.Path("cache");
  RunIn(scratch_,
        {"node", "-e",
         "fs.writeFileSync('cache', new vm.Script('1').createCachedData())"});
  EXPECT_EQ(Record({"node", "-p",
                    "'' + new vm.Script('1', {cachedData: "
                    "fs.readFileSync(process.argv[1])}).cachedDataRejected",
                    cache})
                .out,
            "false\n");
}

}  // namespace
}  // namespace tickwell::testing
