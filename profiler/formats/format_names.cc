#include "profiler/formats/format_names.h"

#include <algorithm>
#include <utility>

#include "profiler/model/naming.h"

namespace tickwell {
namespace {

using Spelling = std::pair<std::string_view, Format>;

constexpr Spelling kNames[] = {
    {"tw", Format::kTw},
    {"folded", Format::kFolded},
    {"pprof", Format::kPprof},
    {"cpuprofile", Format::kCpuprofile},
    {"speedscope", Format::kSpeedscope},
    {"firefox", Format::kFirefox},
};

// The first that fits wins.
constexpr Spelling kExtensions[] = {
    {".tw", Format::kTw},
    {".folded", Format::kFolded},
    {".collapsed", Format::kFolded},
    {".pprof", Format::kPprof},
    {".pb", Format::kPprof},
    {".prof", Format::kPprof},
    {".cpuprofile", Format::kCpuprofile},
    {".cpuprofile.json", Format::kCpuprofile},
    {".speedscope", Format::kSpeedscope},
    {".speedscope.json", Format::kSpeedscope},
    {".firefox", Format::kFirefox},
    {".json", Format::kFirefox},
};

}  // namespace

std::string_view NameOfFormat(Format format) {
  return std::ranges::find(kNames, format, &Spelling::second)->first;
}

std::optional<Format> FormatByName(std::string_view name) {
  const std::string lower = LowerCase(name);
  for (const auto& [spelling, format] : kNames) {
    if (lower == spelling) return format;
  }
  return std::nullopt;
}

std::optional<Format> FormatByExtension(std::string_view path) {
  std::string lower = LowerCase(path);
  if (HasGzipExtension(path)) lower.erase(lower.rfind('.'));
  for (const auto& [extension, format] : kExtensions) {
    if (lower.ends_with(extension)) return format;
  }
  return std::nullopt;
}

bool HasGzipExtension(std::string_view path) {
  return LowerCase(path).ends_with(".gz");
}

std::optional<Picture> ChoosePicture(std::string_view format,
                                     std::string_view path) {
  const std::string name =
      LowerCase(format.empty() ? std::string(path) : "." + std::string(format));
  if (name.ends_with(".html") || name.ends_with(".htm")) return Picture::kHtml;
  if (name.ends_with(".svg")) return Picture::kSvg;
  return std::nullopt;
}

}  // namespace tickwell
