#include "profiler/cli/inputs.h"

#include <limits>

#include "profiler/analysis/thread_states.h"
#include "profiler/cli/progress.h"
#include "profiler/report/text.h"
#include "profiler/symbolize/native_frames.h"

namespace tickwell::cli {
namespace {

// "1.5" or "1.5s", with any spaces around it; `absent` if there is no number.
std::optional<double> ParseSeconds(std::string_view text, double absent) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.empty()) return absent;
  if (text.ends_with('s')) text.remove_suffix(1);
  double seconds = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, seconds);
  if (parsed.ec == std::errc() && parsed.ptr == end && seconds >= 0) {
    return seconds;
  }
  return std::nullopt;
}

Status SetRange(std::string_view text, ViewOptions& view) {
  constexpr double kForever = std::numeric_limits<double>::infinity();
  const size_t comma = text.find(',');
  const auto from = ParseSeconds(text.substr(0, comma), -kForever);
  const auto to = ParseSeconds(text.substr(comma + 1), kForever);
  if (comma == std::string_view::npos || !from || !to) {
    return Fail("expected FROM,TO in seconds, such as 1.5,3, found {:?}", text);
  }
  if (*from >= *to) return Fail("FROM must be less than TO in {:?}", text);
  view.range = {*from, *to};
  return {};
}

Status AddLabel(const std::string& text, ViewOptions& view) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) {
    return Fail("expected KEY=VALUE, found {:?}", text);
  }
  view.labels.push_back({text.substr(0, equals), text.substr(equals + 1)});
  return {};
}

Status AddThreadState(std::string_view text, ViewOptions& view) {
  const std::optional<std::string_view> state = ParseThreadState(text);
  if (state) {
    view.thread_states.emplace_back(*state);
    return {};
  }
  std::string choices(kRunningState);
  for (const WaitKind& kind : kWaitKinds) {
    choices += fmt::format(", {}", kind.state);
  }
  return Fail("expected one of {}, found {:?}", choices, text);
}

Status SetImplementation(std::string_view text, ViewOptions& view) {
  const std::optional<Implementation> parsed = ParseImplementation(text);
  if (!parsed) {
    return Fail("expected combined, script or native, found {:?}", text);
  }
  view.implementation = *parsed;
  return {};
}

Setter StoreTransform(std::optional<TransformKind> kind, ViewOptions* view) {
  return [=](const std::string& text) {
    view->transforms.push_back({kind, text, view->implementation});
    return Status();
  };
}

const char* OperandName(Operand operand) {
  if (operand == Operand::kPath) return "PATH";
  return operand == Operand::kFunction ? "FUNCTION" : "RESOURCE";
}

}  // namespace

void AddViewOptions(LoadOptions* load, ViewOptions* view,
                    std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--sample-type", "TYPE",
        "The weight to use, such as samples or alloc_space",
        Store(&load->sample_type)},
       {"--thread", "NAME",
        "Keep the threads of this name, id or glob; repeatable",
        Store(&view->threads)},
       {"--range", "FROM,TO", "Keep the samples between these seconds",
        [=](const std::string& text) {
          load->timeline = Timeline::kKept;
          return SetRange(text, *view);
        }},
       {"--label", "KEY=VALUE", "Keep the samples that have this label",
        [=](const std::string& text) { return AddLabel(text, *view); }},
       {"--vm-state", "NAME",
        "Keep the samples in this state, such as GC; repeatable",
        Store(&view->vm_states)},
       {"--thread-state", "NAME",
        "Keep the samples that are running, runnable, blocked, or blocked by a "
        "lock, sleep, io, child, gil, condition or await; repeatable",
        [=](const std::string& text) { return AddThreadState(text, *view); }},
       {"--search", "TEXT",
        "Keep the samples with this text in a function, file or library",
        Store(&view->searches)},
       {"--interpreter-frames", "", "Keep the interpreter's own native frames",
        Store(&view->keeps_interpreter_frames)},
       {"--implementation", "combined|script|native",
        "The frames that later transforms match; the last is also the view's",
        [=](const std::string& text) {
          return SetImplementation(text, *view);
        }}});
  for (const TransformSyntax& syntax : AllTransformSyntax()) {
    options.push_back({fmt::format("--{}", syntax.flag),
                       OperandName(syntax.operand), std::string(syntax.help),
                       StoreTransform(syntax.kind, view)});
  }
  options.push_back({"--transforms", "STRING",
                     "Transforms in their URL form, such as f-js-0w3~mf-12",
                     StoreTransform(std::nullopt, view)});
}

Option TopOption(std::string help, std::optional<size_t>* top) {
  return {"--top", "N", std::move(help), [top](const std::string& text) {
            constexpr uint32_t kMost = std::numeric_limits<uint32_t>::max();
            uint32_t count = 0;
            Status stored = StoreNumber(&count, 0U, kMost)(text);
            *top = count == 0 ? kMost : count;
            return stored;
          }};
}

Option FullNamesOption(bool* has_full_names) {
  return {"--full-names", "",
          "Keep the template arguments and parameters of C++ and Rust names",
          Store(has_full_names)};
}

Setter StorePercent(std::optional<double>* target, double most) {
  return [=](std::string text) {
    if (text.ends_with('%')) text.pop_back();
    return StoreNumber(&target->emplace(), 0.0, most)(text);
  };
}

Result<Profile> OpenProfile(const std::string& path,
                            const LoadOptions& options) {
  return OpenProfiles({&path, 1}, options);
}

Result<Profile> OpenProfiles(std::span<const std::string> paths,
                             const LoadOptions& options) {
  Progress progress("reading " + paths.front());
  Result<Profile> profile = LoadProfiles(paths, options, [&](size_t index) {
    progress.Show(fmt::format("merging file {} of {}: {}", index + 1,
                              paths.size(), paths[index]));
  });
  progress.Show("naming native frames");
  return std::move(profile).map(NameNativeFrames);
}

LoadOptions ForTotalsOnly(LoadOptions options) {
  if (options.timeline != Timeline::kKept)
    options.timeline = Timeline::kDropped;
  return options;
}

Option KeepTimelineOption(LoadOptions* load) {
  return {"--keep-timeline", "",
          "Keep the times of merged samples, however many there are",
          [load](const std::string&) {
            load->timeline = Timeline::kKept;
            return Status();
          }};
}

void PrintWarnings(const Profile& profile) {
  for (const std::string& warning : profile.recording.warnings) {
    Warn(Printable(warning));
  }
}

Result<int> WithPrintableError(Result<int> outcome) {
  if (outcome) return outcome;
  return Fail("{}", Printable(outcome.error().message));
}

}  // namespace tickwell::cli
