// Gives JavaScript frames the names, files and lines of their sources.
#pragma once

#include <span>

#include "profiler/formats/generated_script.h"
#include "profiler/model/profile.h"

namespace tickwell {

// For the samples of `threads`. A script whose source map cannot be used gets
// one warning. Returns whether rows may have fallen out of use.
bool ApplySourceMaps(Profile& profile, std::span<Thread* const> threads,
                     const ReadScript& read);

// For all samples, with this user's files.
Profile ApplySourceMaps(Profile profile);

}  // namespace tickwell
