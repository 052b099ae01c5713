// Writes a profile in a format chosen at run time. A host links the single
// writers instead.

#pragma once

#include <optional>
#include <string>

#include "profiler/base/result.h"
#include "profiler/formats/format_names.h"
#include "profiler/model/profile.h"

namespace tickwell {

// A warning, if the format holds one sample type and the profile has more.
std::optional<std::string> DescribeWhatIsLeftOut(const Profile& profile,
                                                 Format format);

// Fails if the format cannot hold the profile. Only pprof comes gzipped.
Result<std::string> EncodeProfile(const Profile& profile, Format format);

// Replaces `path` atomically; "-" is standard output. A path that ends in ".gz"
// is gzipped.
Status SaveProfile(const Profile& profile, Format format,
                   const std::string& path);

}  // namespace tickwell
