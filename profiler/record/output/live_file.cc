#include "profiler/record/output/live_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "profiler/base/files.h"
#include "profiler/base/quiet_writes.h"

namespace tickwell {
namespace {

// O_NONBLOCK refuses a pipe with no reader instead of waiting for one. It also
// tells our descriptor from one that the host has of the same file.
constexpr int kLiveFlags = O_WRONLY | O_APPEND | O_NONBLOCK;

// Leaves the low numbers to a host that counts on getting them.
int MoveOutOfTheWay(int fd) {
  constexpr rlim_t kHighNumber = 512;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int moved =
      fcntl(fd, F_DUPFD_CLOEXEC, std::min(kHighNumber, limit.rlim_cur / 2));
  if (moved < 0) return fd;
  close(fd);
  return moved;
}

}  // namespace

Result<LiveFile> LiveFile::Create(const std::string& path, bool append) {
  LiveFile file = Later(path);
  std::string header;
  TwWriter().AppendHeader(header);
  // The host may change its working directory.
  char absolute[PATH_MAX];
  file.path_.reserve(sizeof(absolute));
  file.fds_[0] = file.Open(O_CREAT | (append ? 0 : O_TRUNC));
  if (file.fds_[0] < 0 || realpath(path.c_str(), absolute) == nullptr ||
      !file.Append(header)) {
    const int cause = errno;
    file.Close();
    errno = cause;
    return FailWithErrno("write", path);
  }
  file.path_ = absolute;
  return file;
}

LiveFile LiveFile::Later(std::string path) {
  LiveFile file;
  file.path_ = std::move(path);
  return file;
}

void LiveFile::Write(const ProfileUpdate& update, bool complete) {
  if (error_ != 0 || is_short_of_memory_) return;
  is_short_of_memory_ = true;  // Stays if anything below throws.
  std::string bytes;
  if (!has_header_) TwWriter().AppendHeader(bytes);
  TwWriter::AppendUpdate(update, bytes);
  if (complete) TwWriter::AppendEnd(bytes);
  is_short_of_memory_ = false;
  if (!Append(bytes)) error_ = errno;
}

Status LiveFile::status() const {
  if (is_short_of_memory_) return Fail("cannot write {}: out of memory", path_);
  if (error_ == 0) return {};
  errno = error_;
  return FailWithErrno("write", path_);
}

void LiveFile::Close() {
  for (const int fd : fds_) {
    if (IsOpenAs(fd)) close(fd);
  }
}

bool LiveFile::IsOpenAs(int fd) const {
  struct stat info = {};
  return fd >= 0 && fstat(fd, &info) == 0 && info.st_dev == device_ &&
         info.st_ino == inode_ &&
         (fcntl(fd, F_GETFL) & kLiveFlags) == kLiveFlags;
}

int LiveFile::Open(int flags) {
  const int fd = open(path_.c_str(), kLiveFlags | O_CLOEXEC | flags, 0666);
  if (fd < 0) return fd;
  struct stat info = {};
  fstat(fd, &info);
  device_ = info.st_dev;
  inode_ = info.st_ino;
  return MoveOutOfTheWay(fd);
}

bool LiveFile::Append(std::string_view bytes) {
  int fd = IsOpenAs(fds_[0]) ? fds_[0] : fds_[1];
  struct stat info = {};
  // Writes to a file that has been removed would vanish without an error.
  if (!IsOpenAs(fd) || fstat(fd, &info) != 0 || info.st_nlink == 0) {
    Close();
    fd = fds_[1] = Open(has_header_ ? 0 : O_CREAT);
  }
  has_header_ = true;
  const QuietWrites quiet;
  return fd >= 0 && WriteAll(fd, bytes);
}

}  // namespace tickwell
