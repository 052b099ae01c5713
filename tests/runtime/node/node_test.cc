#include <gtest/gtest.h>
#include <unistd.h>

#include <map>
#include <set>
#include <sstream>

#include "profiler/formats/load.h"
#include "tests/support/run_in.h"

namespace tickwell::testing {
namespace {

// Prints its process id, and the CPU time of each of its three functions.
constexpr char kSharesScript[] = R"(function first(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
  return x;
}
function second(n) { let x = 1; while (n--) x = (x * 31 + n) % 1000003; return x; }
function third(n) { let x = 1; while (n--) x = (x * 31 + n) % 1000003; return x; }
function now() { const t = process.cpuUsage(); return t.user + t.system; }
function spend(work, microseconds) {
  const start = now();
  while (now() - start < microseconds) work(1e6);
  return now() - start;
}
const unit = Number(process.argv[2]);
console.log(process.pid, spend(first, 5 * unit), spend(second, 3 * unit), spend(third, 2 * unit));
if (process.argv[3]) process.kill(process.pid, process.argv[3]);
)";

class NodeTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!IsInstalled("node")) GTEST_SKIP() << "node is not installed";
    work_.Write("app.js", kSharesScript);
  }

  void Record(std::vector<std::string> command,
              const std::string& mode = "cpu") {
    command.insert(command.begin(), {"record", "--mode", mode, "-o",
                                     output_.Path("node.tw"), "--"});
    outcome_ = RunTickwell(command, {.directory = work_.folder()});
    Result<Profile> loaded = LoadProfile(output_.Path("node.tw"));
    ASSERT_TRUE(loaded) << outcome_.err;
    profile_ = std::move(*loaded);
    for (const Thread& thread : profile_.threads) Tally(thread.samples);
  }

  // Each sample goes to the innermost function of app.js.
  void Tally(const Samples& samples) {
    for (size_t row = 0; row < samples.size(); ++row) {
      for (StackId stack = samples.stacks[row]; stack != StackId::kEmpty;
           stack = profile_.stacks.parent(stack)) {
        const Frame& frame = profile_.frames[profile_.stacks.frame(stack)];
        const Function& function = profile_.functions[frame.function];
        if (!profile_.strings[function.file].ends_with("/app.js")) continue;
        Seen& seen = seen_[std::string(profile_.strings[function.name])];
        seen.weight += samples.weights[profile_.default_weight][row];
        seen.functions.insert(frame.function);
        seen.lines.insert(frame.line);
        seen.tiers.emplace(profile_.strings[frame.subcategory]);
        break;
      }
    }
  }

  void ExpectOneOptimisedFunction() {
    const Seen& first = seen_["first"];
    ASSERT_EQ(first.functions.size(), 1) << outcome_.err;
    const Function& function = profile_.functions[*first.functions.begin()];
    EXPECT_EQ(function.kind, FunctionKind::kScript);
    EXPECT_EQ(function.line, 1);
    EXPECT_EQ(function.column, 15);
    EXPECT_TRUE(first.tiers.contains("TurboFan"));
  }

  struct Seen {
    double weight = 0;
    std::set<FunctionId> functions;
    std::set<uint32_t> lines;
    std::set<std::string> tiers;
  };

  Scratch work_;
  Scratch output_;
  Outcome outcome_;
  Profile profile_;
  std::map<std::string, Seen> seen_;
};

TEST_F(NodeTest, ReportsKnownSharesWithNoFlagsAndLeavesNoFiles) {
  // Inlined into `spend`, the three would count as it.
  Record({"node", "--no-turbo-inlining", "app.js", "200000"});
  ExpectOneOptimisedFunction();
  EXPECT_EQ(outcome_.err.find("jit-"), std::string::npos) << outcome_.err;
  EXPECT_TRUE(seen_["first"].lines.contains(3));
  EXPECT_EQ(RunIn(work_, {"ls", "-A"}), "app.js\n");

  double pid = 0;
  double truth[3] = {};
  std::istringstream(outcome_.out) >> pid >> truth[0] >> truth[1] >> truth[2];
  const double found[3] = {seen_["first"].weight, seen_["second"].weight,
                           seen_["third"].weight};
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(100 * found[i] / (found[0] + found[1] + found[2]),
                100 * truth[i] / (truth[0] + truth[1] + truth[2]), 2);
  }
}

TEST_F(NodeTest, NamesAKilledChildInAnotherFolder) {
  RunIn(work_, {"mkdir", "sub"});
  Record({"node", "-e",
          "require('child_process').spawnSync(process.execPath, ['../app.js', "
          "'200000', 'SIGTERM'], {cwd: 'sub'}); console.log('done')"});
  EXPECT_EQ(outcome_.out, "done\n");
  ExpectOneOptimisedFunction();
  EXPECT_EQ(RunIn(work_, {"ls", "-A", "sub"}), "");
}

TEST_F(NodeTest, WallModeHasItsFunctionsAndDoesNotCallThemMissing) {
  Record({"node", "app.js", "40000"}, "wall");
  EXPECT_GT(seen_["first"].weight, 0);
  EXPECT_EQ(outcome_.err.find("cannot be read"), std::string::npos)
      << outcome_.err;
}

TEST_F(NodeTest, KnowsAScriptThatNodeRuns) {
  work_.Write("app.js", std::string("#!/usr/bin/env node\n") + kSharesScript);
  RunIn(work_, {"chmod", "+x", "app.js"});
  Record({"./app.js", "40000"});
  EXPECT_GT(seen_["first"].weight, 0);
}

TEST_F(NodeTest, FindsNodeBehindAShellThatSetsItsOptions) {
  Record({"sh", "-c", "NODE_OPTIONS=--no-warnings node app.js 40000 && true"});
  ExpectOneOptimisedFunction();
  EXPECT_EQ(RunIn(work_, {"ls", "-A"}), "app.js\n");
}

TEST_F(NodeTest, NamesAWorkerAndShowsTheScriptNoFlags) {
  Record({"node", "-e",
          "new (require('worker_threads').Worker)('./app.js', {argv: [40000], "
          "stdout: true}).stdout.resume(); "
          "console.log(process.env.NODE_OPTIONS, process.execArgv.length)"});
  EXPECT_EQ(outcome_.out, "undefined 2\n");
  EXPECT_GT(seen_["first"].weight, 0);
  EXPECT_EQ(RunIn(work_, {"ls", "-A"}), "app.js\n");
}

TEST_F(NodeTest, NamesTheBuiltinsThatCompiledCodeCalls) {
  Record({"node", "-e",
          "const map = new Map(); const stop = Date.now() + 600; "
          "while (Date.now() < stop) for (let i = 0; i < 1e4; i++) "
          "map.set(i, map.has(i))"});
  std::set<std::string_view> names;
  for (const Function& function : profile_.functions) {
    names.insert(profile_.strings[function.name]);
  }
  EXPECT_TRUE(names.contains("MapPrototypeSet"));
  EXPECT_LT(std::ranges::count_if(
                names, [](auto name) { return name.starts_with("0x"); }),
            5);
}

TEST_F(NodeTest, KeepsTheLogOnlyIfNodeItselfIsAskedForIt) {
  Record({"node", "app.js", "1", "", "--log-level=3", "--perf-prof"});
  EXPECT_EQ(RunIn(work_, {"ls", "-A"}), "app.js\n");
  Record({"node", "-r", "os", "--prof", "app.js", "1"});
  EXPECT_TRUE(RunIn(work_, {"ls", "-A"}).ends_with("-v8.log\n"));
}

TEST_F(NodeTest, ReadsThePerfMapThatTheUserAsksFor) {
  Record({"node", "--perf-basic-prof", "app.js", "40000"});
  const std::string map =
      "/tmp/perf-" + std::to_string(std::stoi(outcome_.out)) + ".map";
  EXPECT_EQ(unlink(map.c_str()), 0);
  ExpectOneOptimisedFunction();
}

TEST_F(NodeTest, ReadsAndKeepsTheDumpThatTheUserAsksFor) {
  Record({"node", "--perf-prof", "app.js", "40000"});
  ExpectOneOptimisedFunction();
  EXPECT_TRUE(seen_["first"].lines.contains(3));
  RunIn(work_,
        {"ls", "jit-" + std::to_string(std::stoi(outcome_.out)) + ".dump"});
}

}  // namespace
}  // namespace tickwell::testing
