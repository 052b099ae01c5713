#include "profiler/cli/recordings.h"

#include "profiler/analysis/view.h"
#include "profiler/base/files.h"
#include "profiler/cli/pictures.h"
#include "profiler/formats/save.h"

namespace tickwell::cli {

Status SaveRecording(Profile profile, const std::string& path,
                     const std::function<void(std::string_view)>& warn) {
  if (const auto picture = ChoosePicture("", path)) {
    return Draw(*picture, std::move(profile), {})
        .and_then(
            [&](const std::string& bytes) { return WriteFile(path, bytes); });
  }
  const Format format = FormatByExtension(path).value_or(Format::kTw);
  if (format != Format::kTw) TW_RETURN_IF_ERROR(ApplyView({}, profile));
  if (const auto left_out = DescribeWhatIsLeftOut(profile, format))
    warn(*left_out);
  return SaveProfile(profile, format, path);
}

}  // namespace tickwell::cli
