#include "profiler/base/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace tickwell {
namespace {

std::string FollowLinks(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

struct Temporary {
  std::string path;
  int fd;
};

// Not mkstemp, whose mode of 0600 ignores the user's umask.
Temporary CreateBeside(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  for (int attempt = 0;; ++attempt) {
    std::string name =
        fmt::format("{}.tickwell-{}-{}.tmp", folder, gettid(), attempt);
    const int fd =
        open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0 || errno != EEXIST) return {std::move(name), fd};
  }
}

Status WriteInPlace(const std::string& path, std::string_view bytes) {
  const int fd = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (fd < 0) return FailWithErrno("write", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  if (!WriteAll(fd, bytes)) return FailWithErrno("write", path);
  return {};
}

}  // namespace

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

Result<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const int fd = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return FailWithErrno("open", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0) return FailWithErrno("read", path);

  // Spare room lets the last read see the end without a reallocation.
  constexpr size_t kSpare = 4096;
  std::string bytes;
  size_t used = 0;
  const size_t expected = S_ISREG(info.st_mode) ? info.st_size : 0;
  while (std::max(used, expected) <= max_bytes) {
    if (used == bytes.size()) {
      bytes.resize(std::min(std::max(expected, used * 2), max_bytes) + kSpare);
    }
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(fd, &bytes[used], bytes.size() - used));
    if (count < 0) return FailWithErrno("read", path);
    if (count == 0) {
      bytes.resize(used);
      return bytes;
    }
    used += count;
  }
  return Fail("{}: larger than the limit of {} bytes", path, max_bytes);
}

Status WriteFile(const std::string& path, std::string_view bytes) {
  if (path == "-") {
    if (WriteAll(STDOUT_FILENO, bytes)) return {};
    return FailWithErrno("write", "standard output");
  }
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return WriteInPlace(path, bytes);

  const std::string target = FollowLinks(path);
  const Temporary temporary = CreateBeside(target);
  if (temporary.fd < 0) return FailWithErrno("write", path);
  if (exists) fchmod(temporary.fd, old.st_mode & 0777);
  const bool written = WriteAll(temporary.fd, bytes);
  if (close(temporary.fd) == 0 && written &&
      rename(temporary.path.c_str(), target.c_str()) == 0) {
    return {};
  }
  auto failure = FailWithErrno("write", path);
  unlink(temporary.path.c_str());
  return failure;
}

Status CheckWritable(const std::string& path) {
  if (path == "-") return {};
  if (path.empty()) return Fail("cannot write a file whose name is empty");
  struct stat old = {};
  if (stat(path.c_str(), &old) == 0) {
    if (S_ISDIR(old.st_mode))
      return Fail("cannot write {}: it is a folder", path);
    if (access(path.c_str(), W_OK) != 0) return FailWithErrno("write", path);
    if (!S_ISREG(old.st_mode)) return {};
  } else if (errno != ENOENT) {
    return FailWithErrno("write", path);
  }
  const Temporary temporary = CreateBeside(FollowLinks(path));
  if (temporary.fd < 0) return FailWithErrno("write", path);
  close(temporary.fd);
  unlink(temporary.path.c_str());
  return {};
}

}  // namespace tickwell
