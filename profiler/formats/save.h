// Writes a profile in a format chosen at run time. A host links the single
// writers instead.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

enum class Format { kTw, kFolded, kPprof, kCpuprofile, kSpeedscope, kFirefox };

inline constexpr std::string_view kFormatNames =
    "tw, folded, pprof, cpuprofile, speedscope, firefox";

// Both ignore letter case.
std::optional<Format> FormatByName(std::string_view name);
std::optional<Format> FormatByExtension(std::string_view path);

// Fails if the format cannot hold the profile. Only pprof comes gzipped.
Result<std::string> EncodeProfile(const Profile& profile, Format format);

// Replaces `path` atomically; "-" is standard output. A path that ends in ".gz"
// is gzipped.
Status SaveProfile(const Profile& profile, Format format,
                   const std::string& path);

}  // namespace tickwell
