#include <unistd.h>

#include <memory>

#include "profiler/base/files.h"
#include "profiler/cli/inputs.h"
#include "profiler/cli/pictures.h"
#include "profiler/report/text.h"
#include "profiler/viewer/browser.h"

namespace tickwell::cli {
namespace {

struct ViewArguments {
  std::string output;
  LoadOptions load;
  PageOptions page;
};

Result<int> RunView(const ViewArguments& arguments) {
  if (arguments.output == "-") {
    return Fail("-o: a browser needs a file; `convert --to html` can print");
  }
  if (ChoosePicture("", arguments.output) == Picture::kSvg ||
      FormatByExtension(arguments.output)) {
    return Fail(
        "-o: view writes an HTML page, but \"{}\" names another format; "
        "`convert` writes those",
        arguments.output);
  }
  const bool is_temporary = arguments.output.empty();
  const Result<std::string> path =
      is_temporary ? NewTemporaryPage() : arguments.output;
  TW_RETURN_IF_ERROR(path);
  const Status written =
      WritePicture(Picture::kHtml, arguments.load, arguments.page, *path);
  if (!written && is_temporary) unlink(path->c_str());
  TW_RETURN_IF_ERROR(written);

  TW_RETURN_IF_ERROR(WriteFile("-", *path + "\n"));
  if (const Status opened = OpenInBrowser(*path); !opened) {
    Warn(Printable(fmt::format("no browser opened: {}; the page is {}",
                               opened.error().message, *path)));
  }
  return 0;
}

Command ViewCommand() {
  const auto arguments = std::make_shared<ViewArguments>();
  std::vector<Option> options = {
      {.names = "FILE",
       .help = "A profile in any format, or table statistics in JSON; several "
               "profiles are merged",
       .apply = Store(&arguments->page.inputs),
       .required = true,
       .many = true},
      {"-o,--output", "OUT",
       "Where to keep the page (default: a temporary file)",
       Store(&arguments->output)},
      NoSourceOption(&arguments->page.omits_source),
      KeepTimelineOption(&arguments->load),
  };
  AddViewOptions(&arguments->load, &arguments->page.view, options);
  return {"view", "Open a profile in the browser", std::move(options),
          [arguments] { return WithPrintableError(RunView(*arguments)); }};
}

const Registration kViewRegistration(ViewCommand);

}  // namespace
}  // namespace tickwell::cli
