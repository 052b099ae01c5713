#include "profiler/record/output/window_files.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

#include "profiler/base/files.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// Not gmtime_r, which takes a lock that a fork may have left held.
std::string FormatStamp(int64_t unix_ms) {
  using namespace std::chrono;
  const sys_time<milliseconds> time{milliseconds(unix_ms)};
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}.{:03}Z", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()},
                     clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count(), clock.subseconds().count());
}

// The extension of "app.v2.pb.gz" is ".pb.gz".
size_t FindExtension(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  const auto dot_before = [&](size_t end) {
    const size_t dot = path.rfind('.', end - 1);
    return dot != std::string::npos && dot > name ? dot : end;
  };
  const size_t last = dot_before(path.size());
  return strcasecmp(path.c_str() + last, ".gz") == 0 ? dot_before(last) : last;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

int64_t NextWindowEndNs(int64_t period_ns) {
  const int64_t left_ns = period_ns - ReadClock(CLOCK_REALTIME) % period_ns;
  return NowNs() + left_ns;
}

Result<WindowFiles> WindowFiles::Create(const std::string& path,
                                        uint32_t keep) {
  struct stat info = {};
  if (path.empty() || path == "-" || path.ends_with('/') ||
      (stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode))) {
    return Fail("windows need the name of a file, not \"{}\"", path);
  }
  // The host may change its working directory.
  const std::string absolute =
      path.starts_with('/') ? path : WorkingDirectory() + "/" + path;
  WindowFiles files;
  files.stem_ = absolute.substr(0, FindExtension(absolute));
  files.extension_ = absolute.substr(files.stem_.size());
  files.keep_ = keep;
  TW_RETURN_IF_ERROR(CheckWritable(files.PathFor(ReadClock(CLOCK_REALTIME))));
  return files;
}

std::string WindowFiles::PathFor(int64_t start_unix_ns) const {
  for (int64_t unix_ms = start_unix_ns / kMillisecondNs;; ++unix_ms) {
    std::string path =
        fmt::format("{}.{}{}", stem_, FormatStamp(unix_ms), extension_);
    if (!Exists(path) && !Exists(path + std::string(kUnfinishedSuffix)))
      return path;
  }
}

void WindowFiles::Add(std::string path) {
  if (keep_ == 0) return;
  kept_.push_back(std::move(path));
  if (kept_.size() <= keep_) return;
  unlink(kept_.front().c_str());
  kept_.pop_front();
}

}  // namespace tickwell
