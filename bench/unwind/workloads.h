// Programs to interrupt. Each call does a little work on some stack.

#pragma once

#include <functional>

namespace tickwell::bench {

using Workload = std::function<void()>;

// 256 stacks of 50 functions, alike in the first `shared_frames`.
Workload MazeWorkload(int shared_frames, void (*leaf)(), int seed = 1);
// A leaf that works through 256 KB for some tens of microseconds.
void TouchMemory();

// Debian's Lua library, recursing through gsub, sort, pcall and its parser.
Workload LuaWorkload();

}  // namespace tickwell::bench
