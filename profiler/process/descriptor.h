// Descriptor owns a file descriptor, and Mapping a shared mapping.

#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <utility>

namespace tickwell {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    const int saved_errno = errno;
    if (fd_ >= 0) close(fd_);
    errno = saved_errno;
  }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// Each thread that is sampled takes some. Returns the limit as it was.
inline rlimit RaiseDescriptorLimit() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit most = {files.rlim_max, files.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  return files;
}

struct Unmapper {
  size_t bytes = 0;
  void operator()(void* memory) const { munmap(memory, bytes); }
};
template <typename T>
using Mapping = std::unique_ptr<T, Unmapper>;

// Null, with errno set, on failure.
template <typename T>
Mapping<T> MapForWriting(const Descriptor& file, size_t bytes) {
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return {memory != MAP_FAILED ? static_cast<T*>(memory) : nullptr, {bytes}};
}

}  // namespace tickwell
