#include "profiler/launch/record.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <climits>
#include <cstdlib>
#include <filesystem>

#include "profiler/launch/adapters.h"
#include "profiler/launch/attached.h"
#include "profiler/launch/child.h"
#include "profiler/launch/library_folder.h"
#include "profiler/launch/tree_collector.h"
#include "profiler/process/access.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/tree/defaults.h"

namespace tickwell {
namespace {

// Helpers often end a moment after their parent.
constexpr int64_t kOutlivingGraceNs = 100 * kMillisecondNs;

tl::unexpected<NotRunnable> NotRun(const Error& error) {
  return tl::unexpected(NotRunnable{1, error.message});
}

// Returns the folder of the files to preload, with its slash.
Result<std::string> FindPreloadFolder(const PartsFolder& parts) {
  std::filesystem::path folder = LibraryFolder();
  std::error_code error;
  if (!std::filesystem::exists(folder / preload::kLibraryName, error)) {
    return Fail("cannot find {} in {}", preload::kLibraryName, folder.native());
  }
  // LD_PRELOAD splits at these, and has no way to quote.
  if (folder.native().find_first_of(" :") != std::string::npos) {
    std::filesystem::create_directory_symlink(folder, parts.path() + "/lib",
                                              error);
    folder = parts.path() + "/lib";
  }
  return folder / "";
}

// None if no mode needs a clock.
Result<std::optional<Engine>> ChooseEngine(const RecordOptions& options) {
  if (!options.modes.has_clock()) return std::nullopt;
  if (options.engine == "timer") return Engine::kTimer;
  const Status perf = CheckPerfAllowed();
  if (options.engine == "perf") TW_RETURN_IF_ERROR(perf);
  return perf ? Engine::kPerf : Engine::kTimer;
}

// Or a file of ours would take the place of one that is closed, and get our
// messages. The command finds them closed as they were.
void OccupyStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

enum class End { kFront, kBack };

void ExtendVariable(const char* name, End end, std::string_view item) {
  const char* old = getenv(name);
  const std::string value = old == nullptr || *old == '\0' ? std::string(item)
                            : end == End::kFront
                                ? fmt::format("{}:{}", item, old)
                                : fmt::format("{}:{}", old, item);
  setenv(name, value.c_str(), /*overwrite=*/1);
}

void SetChildEnvironment(const RecordOptions& options,
                         const std::string& folder, const std::string& address,
                         const std::string& adapters) {
  if (options.is_from_outside()) return;
  ExtendVariable("LD_PRELOAD", End::kBack, folder + preload::kLibraryName);
  if (options.modes.lock)
    ExtendVariable("LD_PRELOAD", End::kFront,
                   folder + preload::kLocksLibraryName);
  if (options.modes.alloc)
    ExtendVariable("LD_PRELOAD", End::kFront,
                   folder + preload::kHeapLibraryName);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  ExtendVariable("ASAN_OPTIONS", End::kBack, "verify_asan_link_order=0");
  setenv(preload::kCollectorVariable, address.c_str(), /*overwrite=*/1);
  unsetenv(preload::kAdaptersVariable);
  if (!adapters.empty())
    setenv(preload::kAdaptersVariable, adapters.c_str(), /*overwrite=*/1);
  unsetenv(preload::kProgramVariable);
  if (char self[PATH_MAX];
      options.crash_report && realpath("/proc/self/exe", self) != nullptr) {
    setenv(preload::kProgramVariable, self, /*overwrite=*/1);
  }
  // Or it would end a process that the sampler has not loaded into yet.
  if (options.toggle_signal != 0) signal(options.toggle_signal, SIG_IGN);
}

std::string DescribeOutliving(
    const std::vector<std::shared_ptr<TreeMember>>& living, bool has_followed) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const auto& member : living) {
    if (names.size() == kMostNamed) {
      names.push_back(fmt::format("and {} more", living.size() - kMostNamed));
      break;
    }
    names.push_back(fmt::format("{} (pid {})", member->name, member->pid));
  }
  return fmt::format(
      "{} outlived the command, and {} not sampled from then on{}",
      fmt::join(names, ", "), living.size() == 1 ? "is" : "are",
      has_followed ? "" : "; --follow waits for every process");
}

void Supervise(const RecordOptions& options, Child& child, ProcessTree& tree,
               TreeCollector& collector) {
  bool is_told_to_stop = false;
  const Child::Listener listener = {
      .takes =
          [&](int signal) {
            is_told_to_stop |=
                child.exit_code() && (signal == SIGINT || signal == SIGTERM ||
                                      signal == SIGHUP || signal == SIGQUIT);
            if (signal == options.toggle_signal) collector.Toggle();
            return signal == options.toggle_signal;
          },
      .on_end = [&](pid_t pid) { tree.NoteEnd(pid); }};
  const auto serve = [&] {
    if (collector.Serve(child.signals())) child.TakeSignals(listener);
  };
  while (!child.exit_code()) serve();

  const int64_t grace_end_ns = NowNs() + kOutlivingGraceNs;
  const bool follows = options.follow && !child.was_interrupted();
  tree.LookAgain();
  collector.Review();
  while (!collector.is_stopped() && !is_told_to_stop &&
         (follows || NowNs() < grace_end_ns)) {
    if (tree.Living().empty()) {
      // The last one may have left a child that has yet to be seen.
      tree.LookAgain();
      collector.Review();
      if (tree.Living().empty()) break;
    }
    serve();
  }
  child.TakeSignals(listener);
  if (const auto living = tree.Living();
      !living.empty() && !collector.is_stopped()) {
    collector.Warn(DescribeOutliving(living, options.follow));
  }
  collector.Stop();
}

// What a command and a running process both need.
struct Collection {
  Status Open(const RecordOptions& options) {
    TW_RETURN_IF_ERROR(parts.Create());
    names.emplace(parts.private_path());
    auto made = Destination::Create(options, parts, *names);
    TW_RETURN_IF_ERROR(made);
    destination = std::move(*made);
    earlier_file_limit = RaiseDescriptorLimit();
    return switchboard.Open(
        parts.path(),
        sizeof(StreamHeader) +
            RingBytesFor(std::max(options.max_depth, kDefaultMaxDepth)));
  }

  PartsFolder parts;
  std::optional<NameSources> names;
  std::unique_ptr<Destination> destination;
  rlimit earlier_file_limit = {};
  Switchboard switchboard;
};

void WarnBeforeStart(const RecordOptions& options, const std::string& warning,
                     TreeCollector& collector) {
  if (warning.empty()) return;
  options.warn(warning);
  collector.Warn(warning);
}

void WarnOfEngine(const RecordOptions& options, std::optional<Engine> engine,
                  TreeCollector& collector) {
  const std::string warning =
      !engine ? ""
      : options.is_from_outside() && engine != Engine::kPerf
          ? "perf is forbidden here, so running threads are read as they run: "
            "they show script frames only, and their self time is biased, "
            "though total shares are not; `tickwell doctor` says how to allow "
            "perf"
          : DescribeRateShortfall(*engine, kSecondNs / options.frequency_hz);
  WarnBeforeStart(options, warning, collector);
}

tl::expected<Recorded, NotRunnable> RecordCommand(
    const RecordOptions& options, std::optional<Engine> engine) {
  const auto program = FindExecutable(options.command.front());
  TW_RETURN_IF_ERROR(program);
  const bool may_be_static =
      options.is_from_outside() || engine == Engine::kPerf;
  const Result<Warnings> unseen =
      CheckCanBeSampled(*program, options.modes, may_be_static);
  if (!unseen) return NotRun(unseen.error());
  const Result<std::string> adapters = ListAdapters(options.adapters);
  if (!adapters) return NotRun(adapters.error());

  Child child;
  Collection all;
  const Result<std::string> preload = all.Open(options).and_then([&] {
    return options.is_from_outside() ? Result<std::string>()
                                     : FindPreloadFolder(all.parts);
  });
  if (!preload) return NotRun(preload.error());
  ProcessTree tree(/*looks_for_causes=*/!options.is_from_outside());
  OutsideHosts outside(options, engine);
  if (const Status ready = outside.PrepareForCommand(); !ready)
    return NotRun(ready.error());
  TreeCollector collector(options, engine, all.switchboard, tree, outside,
                          *all.names, *all.destination);
  WarnOfEngine(options, engine, collector);
  for (const std::string& warning : *unseen)
    WarnBeforeStart(options, warning, collector);
  const auto pid = child.Start(*program, options.command, [&] {
    setrlimit(RLIMIT_NOFILE, &all.earlier_file_limit);
    SetChildEnvironment(options, *preload, all.switchboard.address(),
                        *adapters);
    if (options.prepare_command) options.prepare_command();
  });
  TW_RETURN_IF_ERROR(pid);
  collector.Start(*pid);
  if (options.on_start) options.on_start(*pid);
  Supervise(options, child, tree, collector);
  return Recorded{*child.exit_code(), child.was_interrupted(),
                  all.destination->Finish()};
}

tl::expected<Recorded, NotRunnable> RecordProcess(
    RecordOptions options, std::optional<Engine> engine) {
  const Result<pid_t> pid = CheckReadable(options.pid);
  if (!pid) return NotRun(pid.error());
  options.pid = *pid;
  const Descriptor signals = TakeOverSignals();
  Collection all;
  if (const Status opened = all.Open(options); !opened)
    return NotRun(opened.error());
  ProcessTree tree(*pid);
  OutsideHosts outside(options, engine);
  TreeCollector collector(options, engine, all.switchboard, tree, outside,
                          *all.names, *all.destination);
  if (const Status attached = outside.Attach(tree, *pid); !attached)
    return NotRun(attached.error());
  WarnOfEngine(options, engine, collector);
  collector.Start(*pid);
  if (options.on_start) options.on_start(*pid);
  FollowUntilTold(options, signals, tree, collector);
  return Recorded{0, false, all.destination->Finish()};
}

}  // namespace

tl::expected<Recorded, NotRunnable> Record(const RecordOptions& options) {
  OccupyStandardStreams();
  const Result<std::optional<Engine>> engine = ChooseEngine(options);
  if (!engine) return NotRun(engine.error());
  return options.pid != 0 ? RecordProcess(options, *engine)
                          : RecordCommand(options, *engine);
}

}  // namespace tickwell
