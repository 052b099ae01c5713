#include <malloc.h>

#include <climits>
#include <limits>
#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/progress.h"
#include "profiler/report/report.h"

namespace tickwell::cli {
namespace {

struct ReportArguments {
  std::vector<std::string> files;
  LoadOptions load;
  ReportOptions report;
};

Result<std::string> RenderReport(const ReportArguments& arguments,
                                 Profile& profile) {
  const Progress progress("adding up the samples");
  const Result<Report> report = MakeReport(arguments.report, profile);
  TW_RETURN_IF_ERROR(report);
  const auto print = arguments.report.is_whole ? ReportJson : ReportText;
  return print(*report, arguments.report);
}

Result<int> RunReport(const ReportArguments& arguments) {
  // Each large array would otherwise be mapped anew, and the kernel's clearing
  // of those pages is much of the time that a large report takes.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  Result<Profile> profile =
      OpenProfiles(arguments.files, ForTotalsOnly(arguments.load));
  TW_RETURN_IF_ERROR(profile);
  const Result<std::string> text = RenderReport(arguments, *profile);
  TW_RETURN_IF_ERROR(text);
  TW_RETURN_IF_ERROR(WriteFile("-", *text));
  return 0;
}

Setter StoreFunctionName(std::optional<std::string>* target) {
  return [target](const std::string& text) {
    *target = text;
    return Status();
  };
}

Command ReportCommand() {
  const auto arguments = std::make_shared<ReportArguments>();
  ReportOptions& report = arguments->report;
  std::vector<Option> options = {
      {.names = "FILE",
       .help = "A profile in any format; several are merged",
       .apply = Store(&arguments->files),
       .required = true,
       .many = true},
      TopOption("List N functions (default 20), or N children of each node",
                &report.top),
      {"--tree", "", "Show the call tree", Store(&report.tree)},
      {"--invert", "", "Show the call tree from its leaves",
       Store(&report.invert)},
      {"--depth", "N", "Stop the tree at this depth (default 200)",
       StoreNumber(&report.depth, 1U, std::numeric_limits<uint32_t>::max())},
      {"--min-percent", "P",
       "Leave nodes under this share out of a text tree (default 0.5)",
       StorePercent(&report.min_percent, 100)},
      {"--by-label", "KEY", "Show the weight of each value of a label",
       Store(&report.label_keys)},
      FullNamesOption(&report.has_full_names),
      {"--lines", "", "Show the ticks on each line", Store(&report.lines)},
      {"--callers", "FUNCTION", "Show a function's callers and callees",
       StoreFunctionName(&report.callers)},
      {"--source", "FUNCTION", "Show a function's source, with line costs",
       StoreFunctionName(&report.source)},
      {"--json", "", "Print JSON", Store(&report.is_whole)},
  };
  AddViewOptions(&arguments->load, &report.view, options);
  return {"report", "Show where a profile's time went", std::move(options),
          [arguments] { return WithPrintableError(RunReport(*arguments)); }};
}

const Registration kReportRegistration(ReportCommand);

}  // namespace
}  // namespace tickwell::cli
