// HostFiles reads a recorded process's memory, and opens the paths that it
// names. `tickwell` may be root and the process a worker that is not, so a path
// is opened inside that process's root, with the rights of its user, only if it
// is a regular file, and without waiting.

#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "profiler/process/descriptor.h"

namespace tickwell {

// How a process saw the file system at one moment. Threads: any.
struct HostView {
  enum class Links { kFollow, kRefuse };
  // Fails with EINVAL for anything but a regular file.
  Descriptor Open(const std::string& path,
                  Links last_link = Links::kFollow) const;

  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::shared_ptr<const Descriptor> root;  // Null for ours.
  std::string directory;                   // Inside the root.
};

class HostFiles {
 public:
  // While the process is waiting for its stream. What is opened now stays
  // readable when it changes its user.
  explicit HostFiles(const ucred& peer);

  // Its rights are looked up after it has named the path, so they are no more
  // than it had then. One that can no longer be seen gets nobody's.
  Descriptor Open(const std::string& path);
  // The file that the kernel says is mapped there, even if it has been removed.
  // Only a privileged user may ask.
  Descriptor OpenMappedAt(uintptr_t address) const;
  // For names that the process did not choose.
  const HostView& LatestView();

  bool Read(uintptr_t address, void* out, size_t size) const;
  // Whether it has ended, or runs another program. False if that is unknown.
  bool HasLeftItsProgram() const;

 private:
  bool Look();
  Descriptor OpenInProc(const char* name, int flags) const;
  std::string ReadInProc(const char* name) const;
  std::string LinkInProc(const char* name) const;

  Descriptor proc_;  // Unlike the process id, it is never another's.
  Descriptor memory_;
  HostView view_;
};

}  // namespace tickwell
