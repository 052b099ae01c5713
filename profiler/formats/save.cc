#include "profiler/formats/save.h"

#include <fmt/format.h>

#include <new>

#include "profiler/base/files.h"
#include "profiler/formats/cpuprofile_writer.h"
#include "profiler/formats/firefox_writer.h"
#include "profiler/formats/folded_writer.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_writer.h"
#include "profiler/formats/sample_types.h"
#include "profiler/formats/speedscope_writer.h"
#include "profiler/formats/writing.h"
#include "profiler/model/tw_writer.h"

namespace tickwell {

std::optional<std::string> DescribeWhatIsLeftOut(const Profile& profile,
                                                 Format format) {
  if (format == Format::kTw || format == Format::kPprof) return std::nullopt;
  const std::vector<std::string_view> others = OtherTypesWithWeight(profile);
  if (others.empty()) return std::nullopt;
  return fmt::format(
      "{} holds one sample type, so it gets {} and not {}; tw and pprof hold "
      "all",
      NameOfFormat(format), DefaultWeightType(profile).type,
      fmt::join(others, ", "));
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
                   const std::string& path) try {
  Result<std::string> bytes = EncodeProfile(profile, format);
  if (bytes && format != Format::kPprof && HasGzipExtension(path)) {
    bytes = Gzip(*bytes);
  }
  if (!bytes) return Fail("cannot write {}: {}", path, bytes.error().message);
  return WriteFile(path, *bytes);
} catch (const std::bad_alloc&) {
  return Fail("cannot write {}: out of memory", path);
}

}  // namespace tickwell
