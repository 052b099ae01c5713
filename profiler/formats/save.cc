#include "profiler/formats/save.h"

#include "profiler/base/files.h"
#include "profiler/formats/cpuprofile_writer.h"
#include "profiler/formats/firefox_writer.h"
#include "profiler/formats/folded_writer.h"
#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_writer.h"
#include "profiler/formats/speedscope_writer.h"
#include "profiler/model/tw_writer.h"

namespace tickwell {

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
  if (bytes && format != Format::kPprof && HasGzipExtension(path)) {
    bytes = Gzip(*bytes);
  }
  if (!bytes) return Fail("cannot write {}: {}", path, bytes.error().message);
  return WriteFile(path, *bytes);
}

}  // namespace tickwell
