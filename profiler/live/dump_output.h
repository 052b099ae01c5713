// The two forms of `tickwell dump`; see docs/commands/dump.md.
#pragma once

#include <string>

#include "profiler/launch/snapshot.h"

namespace tickwell {

std::string DumpText(const Snapshot& snapshot);
std::string DumpJson(const Snapshot& snapshot);

}  // namespace tickwell
