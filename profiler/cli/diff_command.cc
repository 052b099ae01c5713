#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/pictures.h"
#include "profiler/report/diff_report.h"
#include "profiler/viewer/other_types.h"

namespace tickwell::cli {
namespace {

constexpr int kExitWrongArguments = 2;

struct DiffArguments {
  std::vector<std::string> pair;  // The positional BEFORE and AFTER.
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::string output = "-";
  LoadOptions load;
  ViewOptions view;
  DiffOptions report;
  std::optional<double> fail_above_percent;
  bool normalize = false;
  bool json = false;
};

// Whether the files were given in exactly one of the two ways.
bool SortOutSides(DiffArguments& arguments) {
  const std::vector<std::string>& pair = arguments.pair;
  std::vector<std::string>& before = arguments.before;
  std::vector<std::string>& after = arguments.after;
  if (pair.empty()) return !before.empty() && !after.empty();
  if (pair.size() != 2 || !before.empty() || !after.empty()) return false;
  before = {pair[0]};
  after = {pair[1]};
  return true;
}

Result<std::vector<NamedProfile>> OpenSide(std::span<const std::string> paths,
                                           const DiffArguments& arguments) {
  std::vector<NamedProfile> runs;
  for (const std::string& path : paths) {
    Result<Profile> profile = OpenProfile(path, arguments.load);
    TW_RETURN_IF_ERROR(profile);
    // A recording that went wrong must not pass for a program that got faster.
    if (arguments.fail_above_percent &&
        CostOfThreads(*profile, profile->threads).empty()) {
      return Fail("{} has no samples, so --fail-above has nothing to check",
                  path);
    }
    runs.push_back({path, std::move(*profile)});
  }
  return runs;
}

// A page also needs `other_types`.
Result<AlignedRuns> OpenRuns(const DiffArguments& arguments,
                             std::vector<AlignedProfiles>* other_types) {
  Result<std::vector<NamedProfile>> before =
      OpenSide(arguments.before, arguments);
  TW_RETURN_IF_ERROR(before);
  Result<std::vector<NamedProfile>> after =
      OpenSide(arguments.after, arguments);
  TW_RETURN_IF_ERROR(after);
  if (other_types != nullptr) {
    *other_types = AlignOtherTypes(before->at(0).profile, after->at(0).profile);
  }
  return AlignRuns(std::move(*before), std::move(*after));
}

Result<int> RunDiff(DiffArguments& arguments) {
  if (!SortOutSides(arguments)) {
    Say("give either BEFORE AFTER, or --before FILE... --after FILE... (see "
        "--help)");
    return kExitWrongArguments;
  }
  const auto picture = ChoosePicture("", arguments.output);
  if (picture == Picture::kSvg || (picture && arguments.json)) {
    return Fail(
        "-o: a comparison is text, JSON or an HTML page, one at a time");
  }
  if (picture && arguments.before.size() + arguments.after.size() > 2) {
    return Fail("-o: a page compares one run with one run; write text or JSON");
  }
  TW_RETURN_IF_ERROR(CheckWritable(arguments.output));
  std::vector<AlignedProfiles> other_types;
  Result<AlignedRuns> runs =
      OpenRuns(arguments, picture ? &other_types : nullptr);
  TW_RETURN_IF_ERROR(runs);
  // A page holds the profiles as they are before Compare reshapes them.
  Result<std::string> output;
  if (picture) {
    output = ComparisonPage(
        *runs, {{arguments.before[0], arguments.after[0]}, arguments.view},
        arguments.load.sample_type, arguments.normalize,
        std::move(other_types));
  }
  TW_RETURN_IF_ERROR(output);
  const Result<Comparison> comparison =
      Compare(arguments.view, arguments.normalize, *runs);
  TW_RETURN_IF_ERROR(comparison);
  const bool is_json = arguments.json || arguments.output.ends_with(".json");
  const auto print = is_json ? DiffJson : DiffText;
  if (!picture) output = print(*runs, *comparison, arguments.report);
  TW_RETURN_IF_ERROR(WriteFile(arguments.output, *output));

  if (!arguments.fail_above_percent) return 0;
  const std::optional<std::string> regressions = DescribeRegressions(
      *runs, *comparison, arguments.report, *arguments.fail_above_percent);
  if (regressions) return Fail("{}", *regressions);
  return 0;
}

Command DiffCommand() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<Option> options = {
      {"BEFORE", "", "The earlier profile, in any format",
       Store(&arguments->pair)},
      {"AFTER", "", "The later profile", Store(&arguments->pair)},
      {.names = "--before",
       .value_name = "FILE",
       .help =
           "In place of BEFORE: several runs, whose variation is then known",
       .apply = Store(&arguments->before),
       .many = true},
      {.names = "--after",
       .value_name = "FILE",
       .help = "In place of AFTER: the later runs",
       .apply = Store(&arguments->after),
       .many = true},
      {"-o,--output", "OUT",
       "The file to write, a page if it ends in .html (default: standard "
       "output)",
       Store(&arguments->output)},
      TopOption("List N functions (default 20)", &arguments->report.top),
      FullNamesOption(&arguments->report.has_full_names),
      {"--fail-above", "PERCENT",
       "Exit with 1 if a function grew, beyond noise, by more than "
       "this share of BEFORE's total",
       StorePercent(&arguments->fail_above_percent, 1e9)},
      {"--normalize", "", "Scale BEFORE to AFTER's total, to compare shares",
       Store(&arguments->normalize)},
      {"--json", "", "Print JSON", Store(&arguments->json)},
  };
  AddViewOptions(&arguments->load, &arguments->view, options);
  return {"diff", "Compare two profiles, or two sets of runs, by function",
          std::move(options),
          [arguments] { return WithPrintableError(RunDiff(*arguments)); }};
}

const Registration kDiffRegistration(DiffCommand);

}  // namespace
}  // namespace tickwell::cli
