#include "bench/unwind/workloads.h"

#include <cstdlib>
#include <lua5.4/lua.hpp>
#include <memory>
#include <random>
#include <vector>

#include "bench/unwind/maze.h"

namespace tickwell::bench {
namespace {

constexpr char kLuaProgram[] = R"(
  local nested = "return " .. ("{f=function() return ("):rep(6) .. "1" ..
                 (") end}"):rep(6)
  local function descend(depth)
    if depth == 0 then
      local words = {}
      for i = 1, 20 do words[i] = ("%g"):format(math.random()) end
      table.sort(words)
      return load(nested)
    end
    local way = math.random(4)
    local function deeper() descend(depth - 1) end
    if way == 1 then pcall(deeper)
    elseif way == 2 then ("x"):gsub(".", deeper)
    elseif way == 3 then table.sort({1, 2}, deeper)
    else tostring(setmetatable({}, {__tostring = function()
      deeper()
      return ""
    end}))
    end
  end
  math.randomseed(1)
  function work() descend(math.random(4, 12)) end
)";

}  // namespace

Workload MazeWorkload(int shared_frames, void (*leaf)(), int seed) {
  constexpr int kStacks = 256;
  constexpr int kDepth = 50;
  std::minstd_rand random(seed);
  std::vector<uint16_t> paths(kStacks * kDepth);
  for (int i = 0; i < kStacks * kDepth; ++i) {
    const bool is_shared = i >= kDepth && i % kDepth < shared_frames;
    paths[i] = is_shared ? paths[i % kDepth] : random() % kMazeFunctions;
  }
  return [=]() mutable {
    EnterMaze(&paths[random() % kStacks * kDepth], kDepth, leaf);
  };
}

void TouchMemory() {
  static volatile char memory[256 << 10];
  for (size_t i = 0; i < sizeof(memory); i += 16) memory[i] = memory[i] + 1;
}

Workload LuaWorkload() {
  const std::shared_ptr<lua_State> lua(luaL_newstate(), lua_close);
  luaL_openlibs(lua.get());
  if (luaL_dostring(lua.get(), kLuaProgram)) std::abort();
  return [lua] {
    lua_getglobal(lua.get(), "work");
    lua_call(lua.get(), 0, 0);
  };
}

}  // namespace tickwell::bench
