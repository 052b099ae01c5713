// Finds the source files that a page shows beside the time on each line.

#pragma once

#include <string>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

struct SourceFile {
  StringId file = StringId::kEmpty;
  std::string text;
};

// The files in which samples have line numbers, the most sampled first. Leaves
// out what is absent, is not a regular text file or is past the limits of size.
// A relative path is tried in the recording's directory, then the current one.
std::vector<SourceFile> ReadSampledSources(const Profile& profile);

}  // namespace tickwell
