#pragma once

#include "profiler/model/profile.h"

namespace tickwell {

// py-spy and rbspy put the line that was running where other writers put the
// line of a function's definition, so each line reads as a function of its own.
// This says whether Python functions in `profile` show signs of that.
bool HoldsRunningLines(const Profile& profile);

// Functions of one name and file become one, and their lines move to their
// frames.
Profile JoinRunningLines(Profile profile);

}  // namespace tickwell
