// `tickwell record` may be root over workers that are not, and trusts none.

#include "tests/e2e/hard_hosts.h"

namespace tickwell::testing {
namespace {

using DistrustTest = HardHostTest;

TEST_F(DistrustTest, TheBoardIsReadOnlyAndAChildLacksItsParentsStream) {
  const Outcome run = Record({host_, "shared-memory"});
  EXPECT_EQ(run.exit_code, 0) << run.err;
}

TEST_F(DistrustTest, ADamagedStreamCostsOnlyItsOwnProcess) {
  const Findings found = Profile(
      {"sh", "-c",
       "for seed in 1 2 3 4 5 6; do $0 scribble $seed; done; $1 half 0.4",
       host_, "tests/e2e/native"});
  EXPECT_GT(found.Count("damaged_records"), 0U);
  EXPECT_NEAR(Ms(found, "half"), 200, 50);
}

TEST_F(DistrustTest, AStrangerWithTheKeyIsRefusedAndCounted) {
  const Outcome run = Shell(R"sh(
    mkfifo variables done
    $TICKWELL record -o $OUT -- sh -c 'env | grep -E "^(LD_PRE|TICKWELL_REC)" >variables; cat done' &
    mapfile -t variables <variables
    env "${variables[@]}" $HOST work 100
    : >done
    wait)sh");
  const Findings found = Findings::OfFile(output_);
  EXPECT_EQ(found.Count("strangers"), 1U) << run.err;
  EXPECT_LT(found.weight(), 50e6);
}

TEST_F(DistrustTest, AHostRefusesACollectorWithAnotherKeyOrUser) {
  for (const char* change : {R"(s/^(.{31})./\1_/)", R"(s/ [0-9]+ / 4321 /)"}) {
    const Findings found = Profile(
        {"sh", "-c",
         R"(TICKWELL_RECORD_COLLECTOR=$(echo "$TICKWELL_RECORD_COLLECTOR" | sed -E "$1") $0 work 100)",
         host_, change});
    EXPECT_LT(found.weight(), 50e6) << change;
  }
}

// A Lua function is named from the line of the file that its chunk claims.
class WorkerPathsTest : public HardHostTest {
 protected:
  void SetUp() override {
    TW_SKIP_UNLESS_ROOT();
    // The worker must be able to load the package.
    char pattern[] = "/tmp/tickwell-test-XXXXXX";
    folder_ = mkdtemp(pattern);
    ASSERT_EQ(Shell("cd " + folder_ + " && tar -xf " +
                    AbsolutePath("tickwell.tar.gz") + R"sh(
      chmod 755 .
      echo 'function public_name() end' >public.lua
      echo 'function secret_name() end' >secret.lua
      chmod 600 secret.lua
      ln -s secret.lua link.lua
      mkfifo -m 666 fifo.lua
      cat >worker.lua <<'LUA'
      for _, file in ipairs({"public", "secret", "link", "fifo"}) do
        local code = "return function() for _ = 1, 2e7 do end end"
        load(code, "@" .. arg[1] .. "/" .. file .. ".lua")()()
      end
LUA
      chmod 644 public.lua worker.lua)sh")
                  .exit_code,
              0);
  }
  void TearDown() override {
    if (!folder_.empty()) RunProgram({"rm", "-r", folder_});
  }

  Findings RecordWorker(const std::string& before_tickwell,
                        const std::string& before_lua) {
    const Outcome run = Shell(before_tickwell + " " + folder_ +
                              "/bin/tickwell record -o $OUT -- " + before_lua +
                              " lua5.4 " + folder_ + "/worker.lua " + folder_);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return Findings::OfFile(output_);
  }

  static constexpr char kAsNobody[] =
      "setpriv --reuid=65534 --regid=65534 --clear-groups";
  std::string folder_;
};

TEST_F(WorkerPathsTest, AWorkerCannotHaveRootReadAFileForIt) {
  EXPECT_GT(RecordWorker("", "").Total("secret_name"), 0.3);
  const Findings found = RecordWorker("", kAsNobody);
  EXPECT_GT(found.Total("public_name"), 0.1) << found.Dump();
  EXPECT_EQ(found.Total("secret_name"), 0);
  EXPECT_GT(found.Total("anonymous"), 0.5);
}

TEST_F(WorkerPathsTest, FunctionsKeepTheirNamesWhereMemoryCannotBeRead) {
  // As in a container.
  const Findings found = RecordWorker(
      "setpriv --bounding-set=-sys_ptrace,-perfmon,-sys_admin", kAsNobody);
  EXPECT_GT(found.Total("public_name"), 0.1) << found.Dump();
  EXPECT_EQ(found.Total("secret_name"), 0);
}

}  // namespace
}  // namespace tickwell::testing
