#include "profiler/record/live_file.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <utility>

#include "profiler/base/files.h"
#include "profiler/base/quiet_writes.h"
#include "profiler/record/linux_system.h"

namespace tickwell {

Result<LiveFile> LiveFile::Create(const std::string& path, bool append) {
  // O_NONBLOCK refuses a pipe with no reader instead of waiting for one.
  const int fd = open(path.c_str(),
                      O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK |
                          (append ? 0 : O_TRUNC),
                      0666);
  if (fd < 0) return FailWithErrno("write", path);
  close(fd);
  // The host may change its working directory.
  char absolute[PATH_MAX];
  if (realpath(path.c_str(), absolute) == nullptr) {
    return FailWithErrno("write", path);
  }
  LiveFile file;
  file.path_ = absolute;
  std::string header;
  file.writer_.AppendHeader(header);
  TW_RETURN_IF_ERROR(file.Append(header));
  return file;
}

LiveFile LiveFile::Later(std::string path) {
  LiveFile file;
  file.path_ = std::move(path);
  return file;
}

void LiveFile::Flush(const Profile& profile, bool complete) {
  const SampleLog::ByThread samples = unwritten_.Take();
  if (!status_) return;
  // Stays if memory runs out below, when the writer has lost its place.
  status_ = Fail("cannot write {}: out of memory", path_);

  std::string bytes;
  if (!exists_) writer_.AppendHeader(bytes);
  writer_.AppendNewRows(profile, bytes);
  for (uint32_t i = 0; i < profile.threads.size(); ++i) {
    const Thread& thread = profile.threads[i];
    if (i == written_thread_names_.size()) {
      written_thread_names_.emplace_back();
    } else if (written_thread_names_[i] == thread.name) {
      continue;
    }
    written_thread_names_[i] = thread.name;
    TwWriter::AppendThread(i, thread, bytes);
  }
  for (const auto& [thread, rows] : samples) {
    TwWriter::AppendSamples(thread, rows.samples, 0, rows.samples.size(),
                            bytes);
    TwWriter::AppendMarkers(thread, rows.markers, bytes);
  }
  TwWriter::AppendRecording(profile.recording, bytes);
  if (complete) TwWriter::AppendEnd(bytes);
  status_ = Append(bytes);
}

Status LiveFile::Append(std::string_view bytes) {
  const int fd = open(path_.c_str(),
                      O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK |
                          (std::exchange(exists_, true) ? 0 : O_CREAT),
                      0666);
  if (fd < 0) return FailWithErrno("write", path_);
  const absl::Cleanup closer = [fd] { close(fd); };
  const QuietWrites quiet;
  if (!WriteAll(fd, bytes)) return FailWithErrno("write", path_);
  return {};
}

}  // namespace tickwell
