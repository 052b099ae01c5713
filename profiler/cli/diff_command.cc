#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/pictures.h"
#include "profiler/report/diff_report.h"

namespace tickwell::cli {
namespace {

struct DiffArguments {
  std::string before;
  std::string after;
  std::string output = "-";
  LoadOptions load;
  ViewOptions view;
  std::optional<size_t> top;
  std::optional<double> fail_above_percent;
  bool normalize = false;
  bool json = false;
};

Result<Profile> OpenSide(const std::string& path,
                         const DiffArguments& arguments) {
  Result<Profile> profile = OpenProfile(path, arguments.load);
  // A recording that went wrong must not pass for a program that got faster.
  if (profile && arguments.fail_above_percent &&
      CostOfThreads(*profile, profile->threads).empty()) {
    return Fail("{} has no samples, so --fail-above has nothing to check",
                path);
  }
  return profile;
}

Result<int> RunDiff(const DiffArguments& arguments) {
  const auto picture = ChoosePicture("", arguments.output);
  if (picture == Picture::kSvg || (picture && arguments.json)) {
    return Fail(
        "-o: a comparison is text, JSON or an HTML page, one at a time");
  }
  TW_RETURN_IF_ERROR(CheckWritable(arguments.output));
  Result<Profile> before = OpenSide(arguments.before, arguments);
  TW_RETURN_IF_ERROR(before);
  Result<Profile> after = OpenSide(arguments.after, arguments);
  TW_RETURN_IF_ERROR(after);

  Result<AlignedProfiles> aligned =
      AlignProfiles(std::move(*before), std::move(*after));
  TW_RETURN_IF_ERROR(aligned);
  // A page holds the profiles as they are before Compare reshapes them.
  Result<std::string> output;
  if (picture) {
    output = ComparisonPage(
        *aligned, {{arguments.before, arguments.after}, arguments.view},
        arguments.load.sample_type, arguments.normalize);
    TW_RETURN_IF_ERROR(output);
  }
  const Result<Comparison> comparison =
      Compare(arguments.view, arguments.normalize, *aligned);
  TW_RETURN_IF_ERROR(comparison);
  const bool is_json = arguments.json || arguments.output.ends_with(".json");
  const auto print = is_json ? DiffJson : DiffText;
  if (!picture) output = print(*aligned, *comparison, arguments.top);
  TW_RETURN_IF_ERROR(WriteFile(arguments.output, *output));

  if (!arguments.fail_above_percent) return 0;
  const std::optional<std::string> regressions = DescribeRegressions(
      aligned->profile, *comparison, *arguments.fail_above_percent);
  if (regressions) return Fail("{}", *regressions);
  return 0;
}

Command DiffCommand() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<Option> options = {
      {.names = "BEFORE",
       .help = "The earlier profile, in any format",
       .apply = Store(&arguments->before),
       .required = true},
      {.names = "AFTER",
       .help = "The later profile",
       .apply = Store(&arguments->after),
       .required = true},
      {"-o,--output", "OUT",
       "The file to write, a page if it ends in .html (default: standard "
       "output)",
       Store(&arguments->output)},
      TopOption("List N functions (default 20)", &arguments->top),
      {"--fail-above", "PERCENT",
       "Exit with 1 if a function grew, beyond sampling noise, by more than "
       "this share of BEFORE's total",
       StorePercent(&arguments->fail_above_percent, 1e9)},
      {"--normalize", "", "Scale BEFORE to AFTER's total, to compare shares",
       Store(&arguments->normalize)},
      {"--json", "", "Print JSON", Store(&arguments->json)},
  };
  AddViewOptions(&arguments->load, &arguments->view, options);
  return {"diff", "Compare two profiles function by function",
          std::move(options),
          [arguments] { return WithPrintableError(RunDiff(*arguments)); }};
}

const Registration kDiffRegistration(DiffCommand);

}  // namespace
}  // namespace tickwell::cli
