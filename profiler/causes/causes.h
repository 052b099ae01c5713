// What only the names of a recording's frames can tell.

#pragma once

#include "profiler/model/profile.h"

namespace tickwell {

// Gives each wait on a futex its cause, where that is known. Marks the standard
// library's frames at the end of each allocation, which reports then fold away.
// Rows are only added.
void NameCauses(Profile& profile);

}  // namespace tickwell
