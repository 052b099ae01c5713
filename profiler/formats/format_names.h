// The names and file extensions of the formats. It links no reader or writer.

#pragma once

#include <optional>
#include <string_view>

namespace tickwell {

enum class Format { kTw, kFolded, kPprof, kCpuprofile, kSpeedscope, kFirefox };

inline constexpr std::string_view kFormatNames =
    "tw, folded, pprof, cpuprofile, speedscope, firefox";

std::string_view NameOfFormat(Format format);

// All of these ignore letter case.
std::optional<Format> FormatByName(std::string_view name);
std::optional<Format> FormatByExtension(std::string_view path);
bool HasGzipExtension(std::string_view path);

enum class Picture { kHtml, kSvg };

// By `format` or, if that is empty, by the extension of `path`.
std::optional<Picture> ChoosePicture(std::string_view format,
                                     std::string_view path);

}  // namespace tickwell
