// What the C API's formats are. Each one in writers/ is a member of the static
// library by itself.
#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "tickwell/tickwell.h"

struct tw_format {
  // May use up the profile, whose native frames have been named.
  tickwell::Result<std::string> (*encode)(tickwell::Profile& profile);
  // The format marks the interpreter's frames, or `encode` folds them itself.
  bool takes_interpreter_frames = false;
};
