#pragma once

#include "tickwell/tickwell.h"

namespace tickwell::cpython {

// The VM's `walk` callback. `user` is the Adapter.
tw_walk_result WalkThread(void* user, void* context, tw_walk* walk);

}  // namespace tickwell::cpython
