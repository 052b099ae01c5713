#include "profiler/formats/save.h"

#include <utility>

#include "profiler/base/files.h"
#include "profiler/formats/cpuprofile_writer.h"
#include "profiler/formats/firefox_writer.h"
#include "profiler/formats/folded_writer.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_writer.h"
#include "profiler/formats/speedscope_writer.h"
#include "profiler/model/tw_writer.h"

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

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace

std::optional<Format> FormatByName(std::string_view name) {
  const std::string lower = LowerCase(name);
  for (const auto& [spelling, format] : kNames) {
    if (lower == spelling) return format;
  }
  return std::nullopt;
}

std::optional<Format> FormatByExtension(std::string_view path) {
  std::string lower = LowerCase(path);
  if (lower.ends_with(".gz")) lower.erase(lower.rfind('.'));
  for (const auto& [extension, format] : kExtensions) {
    if (lower.ends_with(extension)) return format;
  }
  return std::nullopt;
}

Result<std::string> EncodeProfile(const Profile& profile, Format format) {
  switch (format) {
    case Format::kFolded:
      return EncodeFolded(profile);
    case Format::kPprof:
      return EncodePprof(profile);
    case Format::kCpuprofile:
      return EncodeCpuprofile(profile);
    case Format::kSpeedscope:
      return EncodeSpeedscope(profile);
    case Format::kFirefox:
      return EncodeFirefox(profile);
    case Format::kTw:
      break;
  }
  return EncodeTw(profile);
}

Status SaveProfile(const Profile& profile, Format format,
                   const std::string& path) {
  Result<std::string> bytes = EncodeProfile(profile, format);
  if (bytes && format != Format::kPprof && LowerCase(path).ends_with(".gz")) {
    bytes = Gzip(*bytes);
  }
  if (!bytes) return Fail("cannot write {}: {}", path, bytes.error().message);
  return WriteFile(path, *bytes);
}

}  // namespace tickwell
