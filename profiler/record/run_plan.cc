#include "profiler/record/run_plan.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "profiler/record/capture/signal_handler.h"
#include "profiler/record/os/call_filter.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/tree/defaults.h"

namespace tickwell {
namespace {

constexpr uint32_t kMaxAskedFrequencyHz = 1'000'000;
constexpr uint32_t kLargestMaxDepth = 1 << 18;
constexpr uint32_t kShortestWindowMs = 100;
constexpr uint32_t kKnownFlags = TW_PROFILE_NO_TIMELINE | TW_PROFILE_NO_THREAD |
                                 TW_PROFILE_FILE_ONLY | TW_PROFILE_APPEND |
                                 TW_PROFILE_TASKS;

const char* FindInvalidWindowOption(const tw_profile_options& options) {
  if (!HasWindows(options)) {
    return options.keep != 0 ? "keep needs rotate_ms or toggle_signal"
                             : nullptr;
  }
  if (options.path == nullptr) return "rotate_ms and toggle_signal need a path";
  if ((options.flags & TW_PROFILE_APPEND) != 0)
    return "windows cannot be appended";
  if (options.rotate_ms != 0 && options.rotate_ms < kShortestWindowMs) {
    return "rotate_ms is below 100";
  }
  if (options.toggle_signal != 0 &&
      (!IsUsableSignal(options.toggle_signal) ||
       options.toggle_signal ==
           (options.signal != 0 ? options.signal : ChooseTickSignal()))) {
    return "that signal cannot start and stop recording";
  }
  return nullptr;
}

Modes ModesOf(const tw_profile_options& options) {
  Modes modes = Modes::Only(options.mode);
  modes.tasks = (options.flags & TW_PROFILE_TASKS) != 0;
  return modes;
}

const char* FindInvalidOption(const tw_profile_options& options) {
  const bool no_thread = (options.flags & TW_PROFILE_NO_THREAD) != 0;
  const bool wall = options.mode == TW_MODE_WALL;
  if (options.mode > TW_MODE_LOCK) return "unknown mode";
  if (ModesOf(options).tasks && !wall) return "tasks need wall mode";
  if (options.engine > TW_ENGINE_MANUAL) return "unknown engine";
  if ((options.flags & ~kKnownFlags) != 0) return "unknown flags";
  if (options.frequency_hz > kMaxAskedFrequencyHz) {
    return "frequency_hz is above 1,000,000";
  }
  if (options.max_depth > kLargestMaxDepth) return "max_depth is above 262,144";
  if (options.overhead_percent > 90) return "overhead_percent is above 90";
  if (options.signal != 0 && !IsUsableSignal(options.signal)) {
    return "that signal cannot carry ticks";
  }
  const bool needs_perf =
      options.engine == TW_ENGINE_PERF && ModesOf(options).has_clock();
  if (no_thread && (wall || needs_perf)) {
    return "wall mode and the perf engine need the recorder's thread";
  }
  if (wall && options.engine == TW_ENGINE_MANUAL) {
    return "wall mode needs a clock engine";
  }
  if ((options.flags & (TW_PROFILE_FILE_ONLY | TW_PROFILE_APPEND)) != 0 &&
      options.path == nullptr) {
    return "TW_PROFILE_FILE_ONLY and TW_PROFILE_APPEND need a path";
  }
  return FindInvalidWindowOption(options);
}

// `asked` is zero for the default; `in_use` is zero if nothing is running.
template <typename Number>
OrRefusal<void> Share(const char* what, Number asked, Number in_use,
                      Number fallback, Number& settled) {
  if (asked != 0 && in_use != 0 && asked != in_use) {
    return Refuse(TW_CONFLICT, "a running profile has set {} to {}", what,
                  in_use);
  }
  settled = asked != 0 ? asked : in_use != 0 ? in_use : fallback;
  return {};
}

OrRefusal<Engine> ChooseEngine(const tw_profile_options& options, int signal,
                               std::optional<Engine> in_use) {
  const Engine asked =
      options.engine == TW_ENGINE_PERF ? Engine::kPerf : Engine::kTimer;
  if (in_use) {
    if (options.engine == TW_ENGINE_AUTO || asked == *in_use ||
        signal >= SIGRTMIN)
      return *in_use;
    return Refuse(TW_CONFLICT, "a running profile uses the {} engine",
                  EngineName(*in_use));
  }
  if (options.engine == TW_ENGINE_TIMER ||
      (options.flags & TW_PROFILE_NO_THREAD) != 0) {
    return Engine::kTimer;
  }
  // A filter may kill for perf_event_open, or for the clone that would try it.
  if (options.engine == TW_ENGINE_AUTO && HasCallFilter())
    return Engine::kTimer;
  const Status allowed = CheckPerfAllowed();
  // Each of perf's ticks would be queued, and a full queue raises SIGIO.
  if (allowed) return signal >= SIGRTMIN ? Engine::kTimer : Engine::kPerf;
  if (options.engine == TW_ENGINE_AUTO) return Engine::kTimer;
  return Refuse(TW_UNAVAILABLE, "{}", allowed.error().message);
}

OrRefusal<RunSettings> PlanSettings(
    const tw_profile_options& options,
    std::span<const std::shared_ptr<Run>> running,
    int64_t requested_period_ns) {
  Sampling in_use;
  for (const auto& run : running) {
    if (!in_use.engine) in_use = run->settings.sampling;
  }
  RunSettings settings = {
      .name = options.name != nullptr ? options.name : "",
      .sampling = {.periods = {requested_period_ns, requested_period_ns}},
      .modes = ModesOf(options),
      .toggle_signal = options.toggle_signal};
  Sampling& sampling = settings.sampling;
  TW_RETURN_IF_ERROR(Share("max_depth", options.max_depth, in_use.max_depth,
                           kDefaultMaxDepth, sampling.max_depth));
  TW_RETURN_IF_ERROR(Share("overhead_percent", options.overhead_percent,
                           in_use.overhead_percent, kDefaultOverheadPercent,
                           sampling.overhead_percent));
  TW_RETURN_IF_ERROR(
      Share("memory_limit_mb", options.memory_limit_mb,
            running.empty() ? 0 : running[0]->settings.memory_limit_mb,
            kDefaultMemoryLimitMb, settings.memory_limit_mb));
  if (options.mode == TW_MODE_ALLOC) {
    uint32_t interval = 0;
    for (const auto& run : running)
      interval = std::max(interval, run->settings.allocation_interval);
    TW_RETURN_IF_ERROR(Share("allocation_interval", options.allocation_interval,
                             interval, kDefaultAllocationInterval,
                             settings.allocation_interval));
  }
  if (!settings.modes.has_clock() || options.engine == TW_ENGINE_MANUAL)
    return settings;
  TW_RETURN_IF_ERROR(Share("the signal", options.signal, in_use.signal,
                           ChooseTickSignal(), sampling.signal));
  const OrRefusal<Engine> engine =
      ChooseEngine(options, sampling.signal, in_use.engine);
  TW_RETURN_IF_ERROR(engine);
  sampling.engine = *engine;
  sampling.periods = RealPeriods(*engine, requested_period_ns);
  settings.may_be_recorded = getenv(preload::kCollectorVariable) != nullptr;
  settings.has_tried_perf_under_filter =
      options.engine == TW_ENGINE_PERF && !in_use.engine && HasCallFilter();
  return settings;
}

}  // namespace

OrRefusal<RunPlan> PlanRun(const tw_profile_options& options,
                           std::span<const std::shared_ptr<Run>> running) {
  if (const char* problem = FindInvalidOption(options)) {
    return Refuse(TW_INVALID_ARGUMENT, "{}", problem);
  }
  const std::string name = options.name != nullptr ? options.name : "";
  for (const auto& run : running) {
    if (!name.empty() && run->settings.name == name) {
      return Refuse(TW_CONFLICT, "a profile called \"{}\" is running", name);
    }
  }
  const int64_t requested_ns =
      kSecondNs /
      (options.frequency_hz != 0 ? options.frequency_hz : kDefaultFrequencyHz);
  OrRefusal<RunSettings> settings =
      PlanSettings(options, running, requested_ns);
  TW_RETURN_IF_ERROR(settings);
  const Sampling sampling = settings->sampling;
  const size_t memory_limit_bytes = size_t{settings->memory_limit_mb} << 20;

  const std::optional<Engine> engine = sampling.engine;
  const Modes modes = settings->modes;
  Recording recording = {.title = name,
                         .engine = engine ? EngineName(*engine) : "manual",

                         .directory = WorkingDirectory(),
                         .period_ns = sampling.period_ns(),
                         .requested_period_ns = requested_ns,
                         .start_unix_ns = ReadClock(CLOCK_REALTIME),
                         .start_monotonic_ns = NowNs()};
  if (!modes.has_clock()) {
    recording.engine.clear();
    recording.period_ns = recording.requested_period_ns = 0;
  } else if (sampling.period_ns() != requested_ns) {
    recording.warnings = {DescribeRateShortfall(*engine, requested_ns)};
  }
  return RunPlan{
      std::move(*settings),
      {.recording = std::move(recording),
       .process_name = ProcessName(),
       .pid = static_cast<uint64_t>(getpid()),
       .modes = modes,
       .clock = options.engine == TW_ENGINE_MANUAL ? TickSource::kManual
                                                   : TickSource::kClock,
       .timeline = (options.flags & TW_PROFILE_NO_TIMELINE) == 0,
       .keep_samples = (options.flags & TW_PROFILE_FILE_ONLY) == 0,
       .max_depth = sampling.max_depth,
       .memory_limit_bytes = memory_limit_bytes}};
}

}  // namespace tickwell
