// LiveFile appends a growing profile to a .tw file.
//
// It keeps the file open, so it outlasts a change of user or root. A host may
// close that descriptor and reuse its number, so before each write it is
// checked to be the same file, and otherwise the path is opened again. That
// also lets it pass between threads with descriptor tables of their own.
//
// Threads: one at a time.

#pragma once

#include <sys/types.h>

#include <array>
#include <string>

#include "profiler/base/result.h"
#include "profiler/model/tw_writer.h"

namespace tickwell {

// How often a live file is added to.
inline constexpr int64_t kFlushGapNs = 450'000'000;

class LiveFile {
 public:
  static Result<LiveFile> Create(const std::string& path, bool append);
  // Made, or added to, by its first write. `path` is absolute.
  static LiveFile Later(std::string path);

  // After one failure the file is left as it is, since later chunks would refer
  // to rows that are missing.
  void Write(const ProfileUpdate& update, bool complete);
  // For an update that could not be made.
  void FailForLackOfMemory() { is_short_of_memory_ = true; }
  Status status() const;

  // The descriptor that Create left with its thread, or -1.
  int first_fd() const { return fds_[0]; }
  // Closes what the calling thread's table holds of it.
  void Close();

 private:
  bool IsOpenAs(int fd) const;
  // Returns -1, with errno set, on failure.
  int Open(int flags);
  bool Append(std::string_view bytes);

  std::string path_;
  std::array<int, 2> fds_ = {-1, -1};
  dev_t device_ = 0;
  ino_t inode_ = 0;
  bool has_header_ = false;
  bool is_short_of_memory_ = false;
  int error_ = 0;
};

}  // namespace tickwell
