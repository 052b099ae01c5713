#include "profiler/cli/pictures.h"

#include <sys/stat.h>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/progress.h"
#include "profiler/report/text.h"
#include "profiler/viewer/flame_svg.h"
#include "profiler/viewer/table_page.h"

namespace tickwell::cli {
namespace {

// Looks only into a regular file, which can be read again as a profile.
std::optional<std::string> ReadTableReport(const std::string& path) {
  struct stat status = {};
  if (path == "-" || path.ends_with(".tw") ||
      stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  Result<std::string> bytes = ReadFile(path, kMaxTableReportBytes);
  if (!bytes || !LooksLikeTableReport(*bytes)) return std::nullopt;
  return std::move(*bytes);
}

Result<std::string> MakePicture(Picture picture, const LoadOptions& load,
                                const PageOptions& options) {
  if (picture == Picture::kHtml && options.inputs.size() == 1) {
    if (const auto report = ReadTableReport(options.inputs[0])) {
      return TableReportPage(*report, options.inputs[0]);
    }
  }
  Result<Profile> profile = OpenProfiles(
      options.inputs, picture == Picture::kSvg ? ForTotalsOnly(load) : load);
  TW_RETURN_IF_ERROR(profile);
  PrintWarnings(*profile);
  const Progress progress("drawing");
  return Draw(picture, std::move(*profile), options);
}

}  // namespace

Result<std::string> Draw(Picture picture, Profile profile,
                         const PageOptions& options) {
  if (picture == Picture::kHtml) {
    return ProfilePage(std::move(profile), options);
  }
  const Result<View> view = ApplyView(options.view, profile);
  TW_RETURN_IF_ERROR(view);
  return FlameGraphSvg(profile, ProfileTitle(profile, options),
                       DescribeView(*view));
}

Option NoSourceOption(bool* omits_source) {
  return {"--no-source", "", "Leave source files out of an HTML page",
          Store(omits_source)};
}

Status WritePicture(Picture picture, const LoadOptions& load,
                    const PageOptions& options, const std::string& output) {
  TW_RETURN_IF_ERROR(CheckWritable(output));
  const Result<std::string> bytes = MakePicture(picture, load, options);
  TW_RETURN_IF_ERROR(bytes);
  return WriteFile(output, *bytes);
}

}  // namespace tickwell::cli
