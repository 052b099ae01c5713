// Gives JavaScript frames the names, files and lines of their sources.
#pragma once

#include <span>

#include "profiler/formats/generated_script.h"
#include "profiler/model/profile.h"

namespace tickwell {

// An older profile's plain scripts may have been edited since, which does not
// make its lines wrong.
enum class ScriptAge { kAsRecorded, kUnknown };

// For the samples of `threads`. Each reason for which a source map cannot be
// used gets one warning. Returns whether rows may have fallen out of use.
bool ApplySourceMaps(Profile& profile, std::span<Thread* const> threads,
                     const ReadScript& read,
                     ScriptAge age = ScriptAge::kAsRecorded);

// For all samples, with this user's files.
Profile ApplySourceMaps(Profile profile);

}  // namespace tickwell
