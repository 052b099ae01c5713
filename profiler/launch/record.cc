#include "profiler/launch/record.h"

#include <fmt/format.h>
#include <unistd.h>

#include <climits>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "profiler/base/files.h"
#include "profiler/launch/child.h"
#include "profiler/launch/library_folder.h"
#include "profiler/launch/parts_folder.h"
#include "profiler/launch/window_gatherer.h"
#include "profiler/record/linux_clock.h"
#include "profiler/record/linux_system.h"
#include "profiler/record/window_files.h"
#include "profiler/symbolize/jit_frames.h"
#include "profiler/symbolize/native_frames.h"
#include "runtime/include/preload_protocol.h"
#include "tickwell/tickwell.h"

namespace tickwell {
namespace {

namespace fs = std::filesystem;

constexpr char kPreloadName[] = "libtickwell_preload.so";

// What the command is run with.
struct Launch {
  std::string preload;
  std::string first_file;
  std::string rate_warning;
  std::optional<WindowFiles> windows;
};

Result<std::string> FindPreload(const PartsFolder& parts) {
  fs::path folder = LibraryFolder();
  std::error_code error;
  if (!fs::exists(folder / kPreloadName, error)) {
    return Fail("cannot find {} in {}", kPreloadName, folder.native());
  }
  // LD_PRELOAD splits at these, and has no way to quote.
  if (folder.native().find_first_of(" :") != std::string::npos) {
    fs::create_directory_symlink(folder, parts.PathOf("lib"), error);
    folder = parts.PathOf("lib");
  }
  return folder / kPreloadName;
}

// Returns the warning about the rate, which may be empty.
Result<std::string> CheckEngine(const RecordOptions& options) {
  if (options.mode == "alloc") return "";
  const Status perf = options.engine == "timer" ? Status() : CheckPerfAllowed();
  if (options.engine == "perf") TW_RETURN_IF_ERROR(perf);
  return DescribeRateShortfall(
      options.engine != "timer" && perf ? Engine::kPerf : Engine::kTimer,
      kSecondNs / options.frequency_hz);
}

Result<Launch> PrepareLaunch(const RecordOptions& options,
                             const std::string& program, PartsFolder& parts) {
  TW_RETURN_IF_ERROR(CheckPreloadable(program));
  std::optional<WindowFiles> windows;
  if (options.has_windows()) {
    Result<WindowFiles> files =
        WindowFiles::Create(options.output, options.keep);
    TW_RETURN_IF_ERROR(files);
    windows = std::move(*files);
  } else {
    TW_RETURN_IF_ERROR(CheckWritable(options.output));
  }
  const Result<std::string> rate_warning = CheckEngine(options);
  TW_RETURN_IF_ERROR(rate_warning);
  TW_RETURN_IF_ERROR(parts.Create());
  const Result<std::string> preload = FindPreload(parts);
  TW_RETURN_IF_ERROR(preload);
  std::error_code error;
  const bool is_stream = options.output == "-" ||
                         fs::is_other(options.output, error) ||
                         options.output.starts_with("/dev/");
  return Launch{
      .preload = *preload,
      .first_file = is_stream ? parts.PathOf("first")
                              : fs::absolute(options.output, error).native(),
      .rate_warning = *rate_warning,
      .windows = std::move(windows)};
}

int64_t RotateMs(const RecordOptions& options) {
  return std::llround(options.rotate_seconds * 1000);
}

void SetVariable(const char* name, const auto& value) {
  setenv(name, fmt::to_string(value).c_str(), /*overwrite=*/1);
}

void ExtendVariable(const char* name, std::string_view item) {
  const char* old = getenv(name);
  SetVariable(name, old != nullptr && *old != '\0'
                        ? fmt::format("{}:{}", old, item)
                        : std::string(item));
}

void SetChildEnvironment(const RecordOptions& options, const Launch& launch,
                         const PartsFolder& parts) {
  using namespace preload;
  ExtendVariable("LD_PRELOAD", launch.preload);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  ExtendVariable("ASAN_OPTIONS", "verify_asan_link_order=0");
  SetVariable(kFolderVariable, parts.path());
  SetVariable(kFirstFileVariable, launch.first_file);
  SetVariable(kFirstPidVariable, getpid());
  SetVariable(kModeVariable, int{options.mode == "wall"    ? TW_MODE_WALL
                                 : options.mode == "alloc" ? TW_MODE_ALLOC
                                                           : TW_MODE_CPU});
  SetVariable(kEngineVariable,
              int{options.engine == "perf"    ? TW_ENGINE_PERF
                  : options.engine == "timer" ? TW_ENGINE_TIMER
                                              : TW_ENGINE_AUTO});
  SetVariable(kFrequencyVariable, options.frequency_hz);
  SetVariable(kMaxDepthVariable, options.max_depth);
  SetVariable(kSignalVariable, options.signal);
  SetVariable(kMemoryLimitVariable, options.memory_limit_mb);
  SetVariable(kIntervalVariable, options.allocation_interval);
  SetVariable(kRotateVariable, RotateMs(options));
  SetVariable(kToggleVariable, options.toggle_signal);
  // Or it would end a process that the sampler has not loaded into yet.
  if (options.toggle_signal != 0) signal(options.toggle_signal, SIG_IGN);
  SetVariable(kCrashReportVariable, int{options.crash_report});
  if (char self[PATH_MAX]; realpath("/proc/self/exe", self) != nullptr) {
    SetVariable(kProgramVariable, self);
  }
  const auto duration_ms =
      static_cast<int64_t>(options.duration_seconds * 1000);
  SetVariable(kDeadlineVariable,
              duration_ms == 0 ? 0 : NowNs() / kMillisecondNs + duration_ms);
}

Status NameAndSave(const RecordOptions& options, const PartsFolder& parts,
                   Profile merged, const std::string& path) {
  const std::string directory = merged.recording.directory;
  Profile profile = NameNativeFrames(
      NameJitFrames(std::move(merged), {parts.path(), directory, "/tmp"}));
  profile.recording.title = fmt::to_string(fmt::join(options.command, " "));
  return options.save(profile, path);
}

Status FinishFile(const RecordOptions& options, const Launch& launch,
                  PartsFolder& parts) {
  Result<Profile> merged = parts.Merge(launch.first_file);
  TW_RETURN_IF_ERROR(merged);
  const Status written =
      NameAndSave(options, parts, std::move(*merged), options.output);
  if (written) return {};
  parts.Keep();
  return Fail("{}; the unmerged recording is in {} and {}",
              written.error().message, launch.first_file, parts.path());
}

// A window that cannot be written is lost, and the command runs on.
tl::expected<Recorded, NotRunnable> RecordWindows(const RecordOptions& options,
                                                  const std::string& program,
                                                  Launch& launch,
                                                  const PartsFolder& parts) {
  size_t lost = 0;
  WindowGatherer gatherer(parts, RotateMs(options) * kMillisecondNs,
                          options.toggle_signal != 0, [&](Profile window) {
                            const std::string path = launch.windows->PathFor(
                                window.recording.start_unix_ns);
                            const Status written = NameAndSave(
                                options, parts, std::move(window), path);
                            if (written) return launch.windows->Add(path);
                            if (lost++ == 0)
                              options.warn(written.error().message);
                          });
  const auto exit_code = RunChild(
      program, options.command,
      [&] { SetChildEnvironment(options, launch, parts); },
      [&] { gatherer.Poll(); });
  TW_RETURN_IF_ERROR(exit_code);
  gatherer.Finish();
  for (const std::string& warning : parts.ReadWarnings()) options.warn(warning);
  if (lost == 0) return Recorded{*exit_code};
  return Recorded{*exit_code,
                  Fail("{} of the windows could not be written", lost)};
}

}  // namespace

tl::expected<Recorded, NotRunnable> Record(const RecordOptions& options) {
  const auto program = FindExecutable(options.command.front());
  TW_RETURN_IF_ERROR(program);
  PartsFolder parts;
  Result<Launch> launch = PrepareLaunch(options, *program, parts);
  if (!launch) return tl::unexpected(NotRunnable{1, launch.error().message});
  if (!launch->rate_warning.empty()) options.warn(launch->rate_warning);
  if (options.has_windows())
    return RecordWindows(options, *program, *launch, parts);

  const auto exit_code = RunChild(
      *program, options.command,
      [&] { SetChildEnvironment(options, *launch, parts); }, nullptr);
  TW_RETURN_IF_ERROR(exit_code);
  options.on_command_end();
  return Recorded{*exit_code, FinishFile(options, *launch, parts)};
}

}  // namespace tickwell
