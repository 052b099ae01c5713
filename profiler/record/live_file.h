// LiveFile appends a growing profile to a .tw file.
//
// It holds no descriptor between flushes, so a host that closes all of them
// loses nothing, and no write can land in a file of the host's.

#pragma once

#include <string>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "profiler/model/tw_writer.h"
#include "profiler/record/sample_log.h"

namespace tickwell {

class LiveFile {
 public:
  static Result<LiveFile> Create(const std::string& path, bool append);
  // Made by its first flush. `path` is absolute.
  static LiveFile Later(std::string path);

  SampleLog& unwritten() { return unwritten_; }

  // Writes what is new. After one failure the file is left as it is, since
  // later chunks would refer to rows that are missing.
  void Flush(const Profile& profile, bool complete);
  const Status& status() const { return status_; }

 private:
  Status Append(std::string_view bytes);

  std::string path_;
  bool exists_ = false;
  TwWriter writer_;
  SampleLog unwritten_;
  std::vector<std::string> written_thread_names_;
  Status status_;
};

}  // namespace tickwell
