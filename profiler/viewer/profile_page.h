// A profile as one HTML file that needs nothing else; see docs/viewer.md.

#pragma once

#include <string>
#include <vector>

#include "profiler/analysis/align.h"
#include "profiler/analysis/view.h"
#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

struct PageOptions {
  // The files that the profile was read from, or the two that are compared, for
  // the command line that the page shows. Without any, it shows none.
  std::vector<std::string> inputs;
  // The page opens on this view, and its user can step back from it. Only the
  // filters by label and VM state leave samples out of the file.
  ViewOptions view;
  bool omits_source = false;
};

// The recording's title, or else the names of its files.
std::string ProfileTitle(const Profile& profile, const PageOptions& options);

// Fails, as does the next, if the view names something that the profile does
// not have.
Result<std::string> ProfilePage(Profile profile, const PageOptions& options);
// `sample_type` is what the two profiles were loaded with, if anything.
// `other_types` is what AlignOtherTypes made of them.
Result<std::string> ComparisonPage(
    AlignedProfiles aligned, const PageOptions& options,
    const std::string& sample_type, bool normalizes,
    std::vector<AlignedProfiles> other_types = {});

}  // namespace tickwell
