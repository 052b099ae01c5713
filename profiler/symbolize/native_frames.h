#pragma once

#include <functional>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Replaces each frame of a module that needs symbols by its function, file,
// line and inlined frames, so that the result needs none of the binaries.
//
// A frame for which there is no symbol keeps its name. A binary that is
// missing, changed or damaged adds one warning to the recording, as does a
// stripped one that leaves 1% of the samples without a name. Binaries without
// samples are not opened, and a profile that needs nothing is returned as it
// is.
Profile NameNativeFrames(Profile profile);

// Gives a descriptor that stays the caller's, or -1 to have the path opened.
using FindBinary = std::function<Result<int>(const std::string& path,
                                             const std::string& build_id)>;
Profile NameNativeFramesFrom(Profile profile, const FindBinary& find_binary);

}  // namespace tickwell
