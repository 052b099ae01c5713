// Finds and folds an interpreter's own native frames. It is signal-safe.
#pragma once

#include "runtime/adapter/range.h"
#include "tickwell/tickwell.h"

namespace tickwell::adapter {

// Folds the frames in `code`, and the first `leaf_frames` wherever they are.
inline void FoldFramesIn(tw_walk* walk, Range code, size_t leaf_frames = 0) {
  for (size_t first = 0, end = 0; first < walk->native_count; first = ++end) {
    while (end < walk->native_count &&
           (end < leaf_frames || code.Contains(walk->native[end].address)))
      ++end;
    if (end != first) tw_walk_fold_native(walk, first, end - first);
  }
}

}  // namespace tickwell::adapter
