#include "profiler/record/rotation.h"

#include <cstdio>
#include <utility>

#include "profiler/record/toggle_signal.h"

namespace tickwell {
namespace {

std::string Unfinished(const std::string& path) {
  return path + std::string(kUnfinishedSuffix);
}

}  // namespace

Rotation::Rotation(WindowFiles files, SaveWindow save, int64_t period_ns,
                   int toggle_signal)
    : files_(std::move(files)),
      save_(std::move(save)),
      period_ns_(period_ns),
      toggle_signal_(toggle_signal),
      toggles_at_start_(CountToggles(toggle_signal)),
      is_on_(toggle_signal == 0) {}

void Rotation::ReadSignal() {
  is_on_ = toggle_signal_ == 0 ||
           (CountToggles(toggle_signal_) - toggles_at_start_) % 2 == 1;
}

void Rotation::Open(Session& session) {
  std::string path = files_.PathFor(session.options().recording.start_unix_ns);
  if (!save_) session.WriteTo(LiveFile::Later(Unfinished(path)));
  path_ = std::move(path);
  if (period_ns_ != 0) end_ns_ = NextWindowEndNs(period_ns_);
}

Status Rotation::Close(Session& session) {
  std::string path = std::exchange(path_, {});
  end_ns_ = INT64_MAX;
  if (save_) {
    TW_RETURN_IF_ERROR(save_(session.Snapshot(), path));
  } else {
    session.FlushFile(/*complete=*/true);
    Status written = session.file_status();
    if (written && std::rename(Unfinished(path).c_str(), path.c_str()) != 0) {
      written = FailWithErrno("write", path);
    }
    // Or a full disk would gain one more piece with every window.
    if (!written) std::remove(Unfinished(path).c_str());
    TW_RETURN_IF_ERROR(written);
  }
  files_.Add(std::move(path));
  return {};
}

}  // namespace tickwell
