// What allocation profiles of Lua cost, and how true they are.

#include <fmt/core.h>

#include <cmath>
#include <lua5.4/lua.hpp>
#include <stdexcept>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"
#include "tickwell/tickwell_lua.h"

namespace tickwell::bench {
namespace {

constexpr int kAllocationPairs = 201;
constexpr int kCountedTurns = 10;

// Counts what Lua asks of the allocator that it had.
struct CountingAllocator {
  static void* Allocate(void* self, void* block, size_t old_bytes,
                        size_t bytes) {
    auto& counter = *static_cast<CountingAllocator*>(self);
    counter.bytes += bytes;
    return counter.inner(counter.user, block, old_bytes, bytes);
  }

  lua_Alloc inner = nullptr;
  void* user = nullptr;
  double bytes = 0;
};

class LuaWorkload {
 public:
  explicit LuaWorkload(const char* name) : name_(name) {
    luaL_openlibs(state_);
    if (luaL_dofile(state_, "bench/record/programs/workloads.lua")) {
      throw std::runtime_error("cannot load the workloads");
    }
    Turn();
  }
  LuaWorkload(const LuaWorkload&) = delete;
  LuaWorkload& operator=(const LuaWorkload&) = delete;
  ~LuaWorkload() { lua_close(state_); }

  void Turn() const {
    lua_getfield(state_, -1, name_);
    lua_call(state_, 0, 0);
  }
  lua_State* state() const { return state_; }

 private:
  const char* name_;
  lua_State* state_ = luaL_newstate();
};

// As `tickwell record --mode alloc` has it.
tw::Profile StartCountingBytes(const std::string& path) {
  return tw::StartProfile(
      {.path = path.c_str(),
       .mode = TW_MODE_ALLOC,
       .flags = TW_PROFILE_NO_THREAD | TW_PROFILE_FILE_ONLY});
}

double ErrorInPercent(const char* name, const std::string& path) {
  CountingAllocator counter;
  const LuaWorkload workload(name);
  counter.inner = lua_getallocf(workload.state(), &counter.user);
  lua_setallocf(workload.state(), CountingAllocator::Allocate, &counter);
  tw_lua_track_allocations(workload.state());
  const tw::Profile profile = StartCountingBytes(path);
  counter.bytes = 0;
  for (int turn = 0; turn < kCountedTurns; ++turn) workload.Turn();
  tw_profile_stop(profile.get());
  return 100 *
         std::abs(testing::Findings::OfFile(path).weight() / counter.bytes - 1);
}

// One state takes turns with its own allocator and with the tracked one. The
// collector's work is in the time, since this thread does it.
Estimate SlowdownInPercent(const char* name, const std::string& path) {
  const LuaWorkload workload(name);
  const lua_Alloc plain = lua_getallocf(workload.state(), nullptr);
  tw_lua_track_allocations(workload.state());
  void* tracker = nullptr;
  const lua_Alloc tracked = lua_getallocf(workload.state(), &tracker);
  const tw::Profile profile = StartCountingBytes(path);
  const auto turn_with = [&](lua_Alloc allocate, void* user) {
    lua_setallocf(workload.state(), allocate, user);
    const double seconds = TimeCpu([&] {
      workload.Turn();
      lua_gc(workload.state(), LUA_GCCOLLECT);
    });
    lua_setallocf(workload.state(), tracked, tracker);
    return seconds;
  };
  const Estimate ratio = PairedRatio(
      kAllocationPairs, [&] { return turn_with(tracked, tracker); },
      [&] { return turn_with(plain, nullptr); });
  return AsPercentSlower(ratio);
}

}  // namespace

void ReportAllocationProfiles() {
  PrintHeading("Allocation profiles of Lua");
  const testing::Scratch scratch;
  const std::string path = scratch.Path("alloc.tw");
  for (const char* name : {"allocation", "luacheck"}) {
    PrintFigure(fmt::format("{}: error of the total bytes", name),
                ErrorInPercent(name, path), "%", AtMost(5));
    PrintFigure("  slowdown over plain Lua", SlowdownInPercent(name, path), "%",
                AtMost(3));
  }
}

}  // namespace tickwell::bench
