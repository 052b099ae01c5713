// Lua's allocations, labels and markers, as far as reports and exports.

#include "profiler/base/files.h"
#include "tests/e2e/recording.h"

namespace tickwell::testing {
namespace {

class LuaModuleTest : public RecordingTest {
 protected:
  Words LuaWithModule(const std::string& script) {
    return Lua(
        "local tickwell = assert(package.loadlib('runtime/libtickwell_lua.so', "
        "'luaopen_tickwell'))()\n" +
        script);
  }
};

TEST_F(LuaModuleTest, AllocatedAndLiveBytesAreThoseThatLuaCounts) {
  const Outcome run = Record(Lua(R"(
      collectgarbage("stop")
      local list
      local function kept() for _ = 1, 3e5 do list = {list} end end
      local function wasted() for _ = 1, 1e6 do local _ = {} end end
      for _, work in ipairs({kept, wasted}) do
        local before = collectgarbage("count")
        work()
        print(1024 * (collectgarbage("count") - before))
      end
      collectgarbage()
      LIST = list)"),
                             {"--mode", "alloc", "--alloc-interval", "65536"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(Has(run.err, "MiB allocated")) << run.err;
  EXPECT_FALSE(Has(run.err, "warning")) << run.err;
  const double kept = std::stod(run.out);
  const double wasted = std::stod(run.out.substr(run.out.find('\n')));
  const Findings all = Findings::OfFile(output_);
  EXPECT_NEAR(all.Self("kept") * all.weight() / kept, 1, 0.2) << all.Dump();
  EXPECT_NEAR(all.Self("wasted") * all.weight() / wasted, 1, 0.12);
  const Findings live = Findings::OfFile(output_, 1);
  EXPECT_NEAR(live.Self("kept") * live.weight() / kept, 1, 0.2);
  EXPECT_EQ(live.Total("wasted"), 0);
  const std::string report =
      RunTickwell({"report", output_, "--sample-type", "inuse_space"}).out;
  EXPECT_TRUE(Has(report, "MiB  kept")) << report;
  EXPECT_FALSE(Has(report, "MiB  wasted")) << report;
}

TEST_F(LuaModuleTest, AProgramThatReportsNoAllocationsIsToldSo) {
  EXPECT_TRUE(Has(Record({"true"}, {"--mode", "alloc"}).err,
                  "no allocation was sampled"));
}

TEST_F(LuaModuleTest, AScriptProfilesItsOwnAllocations) {
  const Outcome run = RunProgram(LuaWithModule(R"(
      local function big() return string.rep("x", 1e7) end
      tickwell.start{mode = "alloc"}
      big()
      tickwell.save(")" + output_ + "\")"));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const Findings found = Findings::OfFile(output_);
  EXPECT_GT(found.Total("big") * found.weight(), 1e7) << found.Dump();
}

TEST_F(LuaModuleTest, LabelsFollowCoroutinesIntoReportsAndMarkersIntoExports) {
  const Findings found = Profile(LuaWithModule(R"(
      local function burn() local stop = os.clock() + 0.03; while os.clock() < stop do for _ = 1, 1e4 do end end end
      local function for_ann() burn() end
      local function for_bob() burn() end
      local function for_nobody() burn() end
      local function serve(tenant, work)
        return coroutine.wrap(function()
          if tenant then tickwell.label("tenant", tenant) end
          while true do work(); coroutine.yield() end
        end)
      end
      tickwell.label("service", "shop")
      local start = tickwell.now()
      for _ = 1, 3 do
        local ann, bob = serve("ann", for_ann), serve("bob", for_bob)
        ann(); bob(); ann()
        ann, bob = nil; collectgarbage(); collectgarbage()
        serve(nil, for_nobody)()
      end
      tickwell.mark("all requests", "three turns", start))"));
  for (const auto& [function, labels] :
       {std::pair("for_ann", "service=shop tenant=ann"),
        std::pair("for_bob", "service=shop tenant=bob"),
        std::pair("for_nobody", "service=shop")}) {
    EXPECT_GT(found.Total(function), 0);
    for (const Findings::Row& row : found.rows()) {
      if (std::count(row.names.begin(), row.names.end(), function) == 0)
        continue;
      EXPECT_EQ(row.labels, labels);
    }
  }
  for (const char* name : {"out.pb.gz", "out.json"}) {
    ASSERT_EQ(
        RunTickwell({"convert", output_, "-o", scratch_.Path(name)}).exit_code,
        0);
  }
  for (const std::string& file : {output_, scratch_.Path("out.pb.gz")}) {
    const std::string report =
        RunTickwell({"report", file, "--label", "tenant=bob"}).out;
    EXPECT_TRUE(Has(report, "for_bob") && !Has(report, "for_ann")) << report;
  }
  EXPECT_TRUE(Has(ReadFile(scratch_.Path("out.json")).value(), "three turns"));
}

}  // namespace
}  // namespace tickwell::testing
