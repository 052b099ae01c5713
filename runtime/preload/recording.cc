#include "runtime/preload/recording.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "profiler/base/quiet_writes.h"
#include "runtime/include/preload_protocol.h"
#include "runtime/preload/runtimes.h"
#include "tickwell/crash.h"
#include "tickwell/tickwell.h"

namespace tickwell::preload {
namespace {

// Copied at start-up, since the program may clear its environment and then
// fork.
struct Settings {
  char folder[PATH_MAX];
  tw_profile_options options;
  long long deadline_ms;
  bool reports_crashes;
};
Settings settings;
constinit std::atomic<int> tick_signal = 0;

long long NumberIn(const char* variable) {
  const char* text = getenv(variable);
  return text != nullptr ? strtoll(text, nullptr, 10) : 0;
}

int OpenInFolder(const char* name, int flags) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof(path), "%s/%s", settings.folder, name);
  return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
}

bool HasWindows() {
  return settings.options.rotate_ms != 0 || settings.options.toggle_signal != 0;
}

void StartProfile(const char* path, bool append) {
  tick_signal = 0;
  tw_profile_options options = settings.options;
  options.path = path;
  if (append && !HasWindows()) options.flags |= TW_PROFILE_APPEND;
  if (settings.deadline_ms != 0) {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long long left_ms =
        settings.deadline_ms - (now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
    if (left_ms <= 0 && append) return;
    options.duration_ms = left_ms > 0 ? left_ms : 1;
  }
  // The library completes the file at exit.
  static tw_profile* profile = nullptr;
  tw_profile_free(std::exchange(profile, nullptr));  // A forked parent's.
  if (tw_profile_start(&options, &profile) != TW_OK)
    return Warn(tw_last_error());
  tick_signal = options.signal;
}

void StartInFolder() {
  const int saved_errno = errno;
  char path[2 * PATH_MAX];
  snprintf(path, sizeof(path), "%s/%d.tw", settings.folder, getpid());
  StartProfile(path, /*append=*/true);
  errno = saved_errno;
}

void StartInFirstFile(const char* path) {
  const int marker = OpenInFolder(kStartedFile, O_EXCL);
  if (marker >= 0) close(marker);
  // A daemon may outlive `tickwell record`, which then has removed the folder.
  if (marker >= 0 || errno == EEXIST) StartProfile(path, /*append=*/marker < 0);
}

[[gnu::constructor]] void StartRecording() {
  const char* folder = getenv(kFolderVariable);
  if (folder == nullptr) return;
  const int saved_errno = errno;
  snprintf(settings.folder, sizeof(settings.folder), "%s", folder);
  settings.options = {
      .size = sizeof(tw_profile_options),
      .mode = static_cast<uint32_t>(NumberIn(kModeVariable)),
      .flags = TW_PROFILE_FILE_ONLY,
      .frequency_hz = static_cast<uint32_t>(NumberIn(kFrequencyVariable)),
      .rotate_ms = static_cast<uint32_t>(NumberIn(kRotateVariable)),
      .toggle_signal = static_cast<int32_t>(NumberIn(kToggleVariable)),
      .engine = static_cast<uint32_t>(NumberIn(kEngineVariable)),
      .signal = static_cast<int32_t>(NumberIn(kSignalVariable)),
      .max_depth = static_cast<uint32_t>(NumberIn(kMaxDepthVariable)),
      .memory_limit_mb = static_cast<uint32_t>(NumberIn(kMemoryLimitVariable)),
      .allocation_interval =
          static_cast<uint32_t>(NumberIn(kIntervalVariable))};
  settings.deadline_ms = NumberIn(kDeadlineVariable);

  settings.reports_crashes = NumberIn(kCrashReportVariable) == 1;
  if (settings.reports_crashes) {
    const tw_crash_options crash = {.size = sizeof(crash),
                                    .program = getenv(kProgramVariable)};
    if (tw_crash_handler_install(&crash) != TW_OK) Warn(tw_last_error());
  }

  // Allocations can drain their own samples, and a second thread would take
  // glibc's malloc off its fastest path.
  if (AttachToRuntimes(settings.options.mode == TW_MODE_ALLOC) &&
      !HasWindows()) {
    settings.options.flags |= TW_PROFILE_NO_THREAD;
  }
  const char* first_file = getenv(kFirstFileVariable);
  if (first_file != nullptr && !HasWindows() &&
      NumberIn(kFirstPidVariable) == getpid()) {
    StartInFirstFile(first_file);
  } else {
    StartInFolder();
  }
  // After the library's own handlers, which stop the parent's profile.
  if (tick_signal != 0) pthread_atfork(nullptr, nullptr, StartInFolder);
  errno = saved_errno;
}

}  // namespace

int TickSignal() { return tick_signal; }

bool ReportsCrashes() { return settings.reports_crashes; }

void Warn(const char* message) {
  const int fd = OpenInFolder(kWarningsFile, O_APPEND);
  if (fd < 0) return;
  char newline = '\n';
  const iovec line[] = {{const_cast<char*>(message), strlen(message)},
                        {&newline, 1}};
  const QuietWrites quiet;
  [[maybe_unused]] const ssize_t written = writev(fd, line, 2);
  close(fd);
}

}  // namespace tickwell::preload
