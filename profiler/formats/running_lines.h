#pragma once

#include "profiler/model/profile.h"

namespace tickwell {

// py-spy puts the line that was running where other writers put the line of a
// function's definition, so each line reads as a function of its own. If
// `profile` shows signs of this, functions of one name and file become one, and
// their lines move to their frames.
Profile JoinRunningLines(Profile profile);

}  // namespace tickwell
