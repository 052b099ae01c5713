#include <fmt/core.h>

#include <lua5.4/lua.hpp>
#include <stdexcept>
#include <thread>

#include "bench/harness/harness.h"
#include "bench/record/empty_handler.h"
#include "bench/record/reports.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"
#include "tickwell/tickwell_lua.h"

namespace tickwell::bench {
namespace {

constexpr int kInProcessPairs = 151;
constexpr int kProcessPairs = 15;

// Many short turns in one process, so that the machine's drift cancels.
Estimate SlowdownOverEmptyHandler(const char* workload) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  if (tw_lua_attach(state) != TW_OK ||
      luaL_dofile(state, "bench/record/programs/workloads.lua")) {
    throw std::runtime_error("cannot load the workloads");
  }
  const auto turn = [&] {
    lua_getfield(state, -1, workload);
    lua_call(state, 0, 0);
  };
  const auto timed_turn = [&] {
    turn();  // Past the first touch of the profile's pages.
    lua_gc(state, LUA_GCCOLLECT);
    return TimeCpu(turn);
  };
  const Engine engine = BestEngine();
  const Estimate ratio = PairedRatio(
      kInProcessPairs,
      [&] {
        const tw::Profile profile = tw::StartProfile();
        return timed_turn();
      },
      [&] {
        const EmptyHandler handler(engine);
        return timed_turn();
      });
  lua_close(state);
  return ratio;
}

// Whole processes, since a process that has never had a second thread is
// faster.
Estimate SlowdownOverPlainLua(std::vector<std::string> command,
                              const char* workload) {
  const auto run = [workload](std::vector<std::string> words) {
    words.insert(words.end(), {"bench/record/programs/run.lua", workload, "6"});
    return std::stod(testing::RunProgram(words).out);
  };
  return PairedRatio(
      kProcessPairs, [&] { return run(command); },
      [&] { return run({"lua5.4"}); });
}

}  // namespace

void ReportLuaSlowdown() {
  PrintHeading(fmt::format("Lua's slowdown at 1,000 Hz asked, on the {} engine",
                           EngineName(BestEngine())));
  std::thread(pause).detach();  // The idle thread.
  for (const char* workload : {"calls", "allocation", "luacheck"}) {
    PrintFigure(
        fmt::format("{}: over an empty handler and an idle thread", workload),
        AsPercentSlower(SlowdownOverEmptyHandler(workload)), "%", AtMost(1));
    PrintFigure(
        "  in all, with the recorder's CPU time",
        AsPercentSlower(SlowdownOverPlainLua(
            {"profiler/cli/tickwell", "record", "-o", "/dev/null", "lua5.4"},
            workload)),
        "%");
    PrintFigure("  loaded and attached, but never started",
                AsPercentSlower(SlowdownOverPlainLua(
                    {"lua5.4", "-e",
                     "assert(package.loadlib('runtime/libtickwell_lua.so', "
                     "'luaopen_tickwell'))()"},
                    workload)),
                "%");
  }
}

}  // namespace tickwell::bench
