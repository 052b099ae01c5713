#include "profiler/launch/window_gatherer.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>

#include "profiler/model/merge.h"
#include "profiler/record/linux_system.h"
#include "profiler/record/window_files.h"

namespace tickwell {
namespace {

// For every process to finish its part. One that takes longer gets a file of
// its own.
constexpr int64_t kGraceNs = 400 * kMillisecondNs;

// Parts are named after their process.
bool WriterIsGone(const std::filesystem::path& part) {
  const pid_t pid = std::atoi(part.filename().c_str());
  return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

}  // namespace

WindowGatherer::WindowGatherer(const PartsFolder& parts, int64_t period_ns,
                               bool has_toggle, Sink sink)
    : parts_(parts),
      period_ns_(period_ns),
      has_toggle_(has_toggle),
      sink_(std::move(sink)) {}

void WindowGatherer::Poll() {
  const int64_t current = WindowAt(ReadClock(CLOCK_REALTIME) - kGraceNs);
  if (std::exchange(gathered_before_, current) != current) {
    Gather(List().ended, current);
  } else if (has_toggle_) {
    const Listing listing = List();
    if (listing.growing.empty()) Gather(listing.ended, INT64_MAX);
  }
}

void WindowGatherer::Finish() {
  Listing listing = List();
  listing.ended.insert(listing.ended.end(), listing.growing.begin(),
                       listing.growing.end());
  Gather(listing.ended, INT64_MAX);
}

WindowGatherer::Listing WindowGatherer::List() const {
  Listing listing;
  std::error_code error;
  for (const auto& entry :
       std::filesystem::directory_iterator(parts_.path(), error)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() == ".tw") {
      listing.ended.push_back(path);
    } else if (path.extension() == kUnfinishedSuffix) {
      (WriterIsGone(path) ? listing.ended : listing.growing).push_back(path);
    }
  }
  std::sort(listing.ended.begin(), listing.ended.end());
  return listing;
}

int64_t WindowGatherer::WindowAt(int64_t unix_ns) const {
  return period_ns_ != 0 ? unix_ns / period_ns_ : 0;
}

void WindowGatherer::Gather(const std::vector<std::string>& paths,
                            int64_t before_window) {
  if (paths.empty()) return;
  std::vector<std::string> warnings = parts_.ReadWarnings();
  std::map<int64_t, ProfileMerger> windows;
  for (const std::string& path : paths) {
    Result<Profile> part = ReadPart(path);
    const int64_t window = part ? WindowAt(part->recording.start_unix_ns) : 0;
    if (part && window >= before_window) continue;
    const Status added = std::move(part).and_then([&](Profile profile) {
      return windows[window].Add(std::move(profile));
    });
    if (!added)
      warnings.push_back("a process is left out: " + added.error().message);
    std::remove(path.c_str());
  }
  for (auto& [window, merger] : windows) {
    Profile profile = std::move(merger).Finish();
    std::vector<std::string>& all = profile.recording.warnings;
    all.insert(all.end(), warnings.begin(), warnings.end());
    sink_(std::move(profile));
  }
}

}  // namespace tickwell
