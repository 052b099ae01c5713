// Names the frames that lie in generated code: those that the recorder stores
// with no module, their address in memory, and the name "0xADDRESS".
//
// Where an address was reused, a sample gets the code that was there at its
// time. Without times, the last code wins. Each file adds at most one warning.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "profiler/model/profile.h"
#include "profiler/symbolize/jit_code.h"

namespace tickwell {

// Changes the samples of one process. Leaves the old rows to DropUnusedRows.
void ApplyJitLog(JitLog log, uint64_t pid, Profile& profile);

// Looks in `folders` for the jit-PID.dump and perf-PID.map of each process that
// has such frames. The dump comes first, and the map names what it leaves. A
// file that is older than the recording, or another user's, is not used.
// Frames in the copies that runtime/node lists become their module's.
Profile NameJitFrames(Profile profile, const std::vector<std::string>& folders);

// A folder as one process sees it.
struct JitFolder {
  std::string path;
  uint64_t pid = 0;              // In its files' names.
  int64_t earliest_unix_ns = 0;  // Older files are from another process.
  // Returns a descriptor, or -1 with errno set. By default, as the user.
  std::function<int(const std::string& path)> open;
};
using JitFoldersOf = std::function<std::vector<JitFolder>(uint64_t pid)>;
Profile NameJitFramesFrom(Profile profile, const JitFoldersOf& folders_of);

}  // namespace tickwell
