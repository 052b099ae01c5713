// The walker of LuaJIT's VM. Its `user` is an Adapter.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/luajit/build.h"
#include "runtime/luajit/describe.h"
#include "tickwell/tickwell.h"

namespace tickwell::luajit {

struct Adapter {
  Build build;
  uint32_t interpreter_state = 0;
  uint32_t jit_state = 0;
  uint32_t c_state = 0;
};

tw_walk_result WalkThread(void* user, void* context, tw_walk* walk);

}  // namespace tickwell::luajit
