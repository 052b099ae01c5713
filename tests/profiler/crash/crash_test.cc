#include "tickwell/crash.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>

#include "profiler/base/files.h"
#include "tests/support/process.h"

namespace tickwell {
namespace {

using testing::Outcome;
using testing::RunTickwell;
using testing::Scratch;

constexpr char kVictim[] = "tests/profiler/crash/victim";
constexpr char kNamesHeading[] = "=== The same stacks, with names ===";
constexpr char kLastLine[] = "=== End of the crash report ===\n";

Outcome Crash(const std::string& way, const std::string& file = "",
              const std::string& program = "profiler/cli/tickwell") {
  return testing::RunProgram({kVictim, way, program, file});
}

::testing::AssertionResult HasInOrder(std::string_view text,
                                      const std::vector<std::string>& parts) {
  size_t at = 0;
  for (const std::string& part : parts) {
    at = text.find(part, at);
    if (at == text.npos) {
      return ::testing::AssertionFailure() << "no \"" << part << "\" in\n"
                                           << text;
    }
    at += part.size();
  }
  return ::testing::AssertionSuccess();
}

int Count(std::string_view text, std::string_view part) {
  int count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) ++count;
  return count;
}

// The named stack of the first thread with this name.
std::string NamedStack(const std::string& report, const std::string& thread) {
  const size_t start =
      report.find('"' + thread + '"', report.find(kNamesHeading));
  if (start == report.npos) return "no such thread in\n" + report;
  return report.substr(start, report.find("\n\n", start) - start);
}

TEST(CrashTest, GivesSignalRegistersAddressesAndThenNames) {
  const Outcome crash = Crash("fault");
  EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
  EXPECT_TRUE(HasInOrder(
      crash.err,
      {"Signal 11 (SIGSEGV): nothing is mapped at 0x18\n",
       "Registers:", "sp 0x", "\"victim\", crashed with SIGSEGV:\n  #0 0x",
       "/victim+0x", "(build id ", kNamesHeading, "#0 ", "Store",
       crash.out + ") [inlined]\n  #0 ", "Fault", " main (", "_start",
       kLastLine}));
}

TEST(CrashTest, ShowsEveryThreadEvenWithSignalsBlocked) {
  const Outcome crash = Crash("threads");
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "idle?[2J"), {"sleep", "Idle"}));
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "masked"), {"sleep", "Idle"}));
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "busy"), {"Spin"}));
  EXPECT_EQ(Count(crash.err, "\nThread "), 8);
}

TEST(CrashTest, ThreadsThatCrashAtOnceGiveOneReport) {
  const Outcome crash = Crash("together");
  EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
  EXPECT_EQ(Count(crash.err, "Registers:"), 1);
  EXPECT_EQ(Count(crash.err, "\"crasher\""), 16);
  EXPECT_TRUE(crash.err.ends_with(kLastLine));
}

TEST(CrashTest, SurvivesACorruptHeapWithItsLockHeld) {
  const Outcome crash = Crash("heap");
  EXPECT_EQ(crash.exit_code, 128 + SIGABRT);
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "crasher"),
                         {"abort", "malloc", "CorruptHeap"}));
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "victim"), {"app.toy:21"}));
}

TEST(CrashTest, SurvivesStackOverflowOnAnyPreparedThread) {
  for (const bool on_main : {true, false}) {
    const Outcome crash = Crash(on_main ? "overflow" : "thread-overflow");
    EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
    EXPECT_TRUE(HasInOrder(crash.err, {"(SIGSEGV): stack overflow at"}));
    EXPECT_TRUE(HasInOrder(NamedStack(crash.err, on_main ? "victim" : "deep"),
                           {"#255 ", "Overflow", "[truncated]"}));
  }
}

TEST(CrashTest, FindsTheCallerOfABadPointer) {
  EXPECT_TRUE(
      HasInOrder(NamedStack(Crash("bad-call").err, "victim"),
                 {"#0 0x0000000000000018\n  #1 ", "victim.cc", "main"}));
}

TEST(CrashTest, ASignalThatWasSentStillKills) {
  const Outcome crash = Crash("sent");
  EXPECT_EQ(crash.exit_code, 128 + SIGBUS);
  EXPECT_TRUE(HasInOrder(crash.err, {"(SIGBUS), sent by process", kLastLine}));
}

TEST(CrashTest, NeedsNoFreeDescriptor) {
  EXPECT_TRUE(HasInOrder(NamedStack(Crash("no-descriptors").err, "idle"),
                         {"victim.cc:"}));
}

TEST(CrashTest, TheHostsHandlerGetsTheFaultAndItsThreadsGoOn) {
  const Outcome crash = Crash("recover");
  EXPECT_EQ(crash.exit_code, 41);
  EXPECT_TRUE(crash.err.ends_with(kLastLine));
}

TEST(CrashTest, AClosedPipeDoesNotEndAHostThatRecovers) {
  EXPECT_EQ(Crash("recover-unheard").exit_code, 41);
}

TEST(CrashTest, WritesToTheDescriptorThatTheHostNames) {
  const Scratch scratch;
  EXPECT_EQ(Crash("to-file", scratch.Path("report")).err, "");
  EXPECT_TRUE(HasInOrder(ReadFile(scratch.Path("report")).value(),
                         {"SIGSEGV", kNamesHeading, "Fault", kLastLine}));
}

TEST(CrashTest, TheTimeLimitCoversStuckOutputAndAStuckNamer) {
  EXPECT_EQ(Crash("stuck-output").exit_code, 128 + SIGSEGV);

  const Scratch scratch;
  const std::string namer =
      scratch.Write("namer", "#!/bin/sh\nexec sleep 1000\n");
  chmod(namer.c_str(), 0700);
  const Outcome crash = Crash("hanging-namer", "", namer);
  EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
  EXPECT_TRUE(HasInOrder(crash.err, {"#0 0x", "time limit of 1500 ms"}));
}

TEST(CrashTest, MixesScriptFramesWithNativeOnes) {
  EXPECT_TRUE(HasInOrder(
      NamedStack(Crash("script").err, "victim"),
      {"inner (app.toy:21)", "Call", "outer (app.toy:7)", "FaultInScript"}));
}

TEST(CrashTest, AWalkerThatFaultsOrHangsCostsOnlyTheScriptFrames) {
  for (const char* way : {"faulting-walker", "hanging-walker"}) {
    const Outcome crash = Crash(way);
    EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
    EXPECT_TRUE(
        HasInOrder(crash.err, {"Script frames are left out", kLastLine}));
  }
}

TEST(CrashTest, FlushesTheProfile) {
  const Scratch scratch;
  const std::string profile = scratch.Path("profile.tw");
  EXPECT_EQ(Crash("profiling", profile).exit_code, 128 + SIGSEGV);
  EXPECT_TRUE(HasInOrder(
      RunTickwell({"convert", profile, "--to", "folded", "-o", "-"}).out,
      {"FaultWhileProfiling"}));
}

TEST(CrashTest, RecordReportsALuaProgramsCrashOnlyIfAsked) {
  const Scratch scratch;
  const std::string script = scratch.Write("app.lua", R"(
    local function doomed()
      io.popen("kill -SEGV $PPID")
      while true do end
    end
    doomed()
  )");
  const std::string profile = scratch.Path("profile.tw");
  const Outcome crash =
      RunTickwell({"record", "--crash-report", "-F", "1", "--engine", "timer",
                   "-o", profile, "--", "lua5.4", script});
  EXPECT_EQ(crash.exit_code, 128 + SIGSEGV);
  EXPECT_TRUE(HasInOrder(NamedStack(crash.err, "lua5.4"),
                         {"doomed (", "app.lua:", "app.lua:6)", "lua_pcallk"}));

  const Outcome quiet =
      RunTickwell({"record", "-o", profile, "--", "lua5.4", script});
  EXPECT_EQ(quiet.exit_code, 128 + SIGSEGV);
  EXPECT_EQ(Count(quiet.err, "Registers:"), 0);
}

TEST(CrashTest, RecordPreparesEveryThreadForAnOverflow) {
  const Scratch scratch;
  const Outcome crash =
      RunTickwell({"record", "--crash-report", "-o", scratch.Path("profile.tw"),
                   "--", kVictim, "unprepared", ""});
  EXPECT_TRUE(HasInOrder(crash.err, {"stack overflow", "Overflow", kLastLine}));
}

TEST(CrashTest, AReportWithoutTheProgramCanBeNamedLaterFromALog) {
  const Outcome crash = Crash("script", "", "/no/such/tickwell");
  EXPECT_TRUE(HasInOrder(crash.err, {"tickwell symbolize-crash FILE",
                                     "inner (app.toy:21)", kLastLine}));
  std::string log = "\xef\xbb\xbfjob #7: ";
  for (const char letter : crash.err) {
    log += letter == '\n' ? "\r\njob #7: " : std::string(1, letter);
  }
  const Outcome named = RunTickwell({"symbolize-crash"}, {.input = log});
  EXPECT_EQ(named.exit_code, 0);
  EXPECT_TRUE(
      HasInOrder(named.out, {"job #7:   #0 ", crash.out + ") [inlined]\n"}));
}

TEST(CrashTest, ABinaryThatHasChangedIsNotUsed) {
  const std::string frame = std::string("  #0 0x0000000000001000 ") + kVictim +
                            "+0x1000 (build id 0123)\n";
  EXPECT_TRUE(HasInOrder(RunTickwell({"symbolize-crash"}, {.input = frame}).out,
                         {frame, "Some names are missing: ", kVictim}));

  const Outcome refused =
      RunTickwell({"symbolize-crash"}, {.input = "#1 hello"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(HasInOrder(refused.err, {"standard input: found no frame"}));
}

TEST(CrashTest, BadOptionsAreRefusedAndInstallNothing) {
  tw_crash_options options = {};
  EXPECT_EQ(tw_crash_handler_install(&options), TW_INVALID_ARGUMENT);
  options = {.size = sizeof(options), .fd = 900};
  EXPECT_EQ(tw_crash_handler_install(&options), TW_INVALID_ARGUMENT);
  EXPECT_TRUE(HasInOrder(tw_last_error(), {"900"}));
  struct sigaction action;
  sigaction(SIGTRAP, nullptr, &action);
  EXPECT_EQ(action.sa_handler, SIG_DFL);
}

}  // namespace
}  // namespace tickwell
