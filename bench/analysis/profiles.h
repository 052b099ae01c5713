// Generated profiles. In each, function 0 is the root of every stack, and
// function 1 is common and calls itself.

#pragma once

#include <cstdint>

#include "profiler/model/profile.h"

namespace tickwell::bench {

// One parent with `children` unnamed addresses, as a JIT without symbols gives.
Profile WideProfile(uint32_t children);

// Each stack extends a random earlier one by a frame, so no two neighbours in
// the table are related: the worst case for caches.
Profile ScatteredProfile(uint32_t stacks);

// Each sample keeps part of an earlier one's stack and adds a few calls, for
// stacks about 30 frames deep over 20,000 functions, as in a large server.
Profile ServerProfile(uint32_t samples);

// One stack of script and native frames.
Profile DeepProfile(uint32_t depth);

}  // namespace tickwell::bench
