#include <algorithm>

#include "profiler/report/report.h"
#include "runtime/api/format.h"

const tw_format* tw_format_text(void) {
  using namespace tickwell;
  static constexpr tw_format kFormat = {
      .encode = [](Profile& profile) -> Result<std::string> {
        // Its reader has no flag with which to ask for the lines.
        const ReportOptions options = {
            .lines = std::ranges::any_of(profile.frames, &Frame::line)};
        const Result<Report> report = MakeReport(options, profile);
        TW_RETURN_IF_ERROR(report);
        return ReportText(*report, options);
      },
      .takes_interpreter_frames = true};
  return &kFormat;
}
