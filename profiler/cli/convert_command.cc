#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/pictures.h"
#include "profiler/cli/progress.h"
#include "profiler/formats/save.h"
#include "profiler/report/text.h"

namespace tickwell::cli {
namespace {

struct ConvertArguments {
  std::vector<std::string> files;
  std::string output;
  std::string format;
  LoadOptions load;
  ViewOptions view;
  bool omits_source = false;
};

Result<Format> ChooseFormat(const ConvertArguments& arguments) {
  if (!arguments.format.empty()) {
    if (const auto format = FormatByName(arguments.format)) return *format;
    return Fail("--to: expected one of {}, html, svg, found \"{}\"",
                kFormatNames, arguments.format);
  }
  if (const auto format = FormatByExtension(arguments.output)) return *format;
  return Fail(
      "the name \"{}\" does not tell a format; add --to with one of {}, html, "
      "svg",
      arguments.output, kFormatNames);
}

Result<int> RunConvert(const ConvertArguments& arguments) {
  if (const auto picture = ChoosePicture(arguments.format, arguments.output)) {
    const PageOptions page = {arguments.files, arguments.view,
                              arguments.omits_source};
    TW_RETURN_IF_ERROR(
        WritePicture(*picture, arguments.load, page, arguments.output));
    return 0;
  }
  const Result<Format> format = ChooseFormat(arguments);
  TW_RETURN_IF_ERROR(format);
  TW_RETURN_IF_ERROR(CheckWritable(arguments.output));
  const bool has_no_times =
      *format == Format::kFolded || *format == Format::kPprof;
  Result<Profile> profile =
      OpenProfiles(arguments.files, has_no_times ? ForTotalsOnly(arguments.load)
                                                 : arguments.load);
  TW_RETURN_IF_ERROR(profile);
  PrintWarnings(*profile);
  const auto left_out = DescribeWhatIsLeftOut(*profile, *format);
  if (left_out && arguments.load.sample_type.empty())
    Warn(Printable(*left_out));

  // A .tw file marks the interpreter's frames, so its reader can fold them. A
  // transform must still see the stacks that a report shows.
  ViewOptions view = arguments.view;
  view.keeps_interpreter_frames |= *format == Format::kTw &&
                                   view.transforms.empty() &&
                                   view.searches.empty();
  // Standard output may be the terminal that progress is shown on.
  std::optional<Progress> progress;
  if (arguments.output != "-") progress.emplace("writing " + arguments.output);
  TW_RETURN_IF_ERROR(ApplyView(view, *profile));
  TW_RETURN_IF_ERROR(SaveProfile(*profile, *format, arguments.output));
  return 0;
}

Command ConvertCommand() {
  const auto arguments = std::make_shared<ConvertArguments>();
  std::vector<Option> options = {
      {.names = "FILE",
       .help = "A profile in any format; several are merged",
       .apply = Store(&arguments->files),
       .required = true,
       .many = true},
      {.names = "-o,--output",
       .value_name = "OUT",
       .help = "The file to write; - is standard output",
       .apply = Store(&arguments->output),
       .required = true},
      {"--to", "tw|folded|pprof|cpuprofile|speedscope|firefox|html|svg",
       "The format (default: by OUT's extension)", Store(&arguments->format)},
      NoSourceOption(&arguments->omits_source),
      KeepTimelineOption(&arguments->load),
  };
  AddViewOptions(&arguments->load, &arguments->view, options);
  return {"convert", "Merge, reshape and write profiles in another format",
          std::move(options),
          [arguments] { return WithPrintableError(RunConvert(*arguments)); }};
}

const Registration kConvertRegistration(ConvertCommand);

}  // namespace
}  // namespace tickwell::cli
