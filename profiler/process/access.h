// Whether `tickwell` may look into another process, and what to do if not.
#pragma once

#include <sys/types.h>

#include "profiler/base/result.h"

namespace tickwell {

// Returns the id of the process, which `id` may be a thread of. An error is one
// line, with the cause and the remedy.
Result<pid_t> CheckReadable(pid_t id);

// CAP_SYS_PTRACE, which reaches other users' processes.
bool CanReadAnyProcess();

// Zero without Yama.
int YamaScope();

// Fails if a system rule keeps us from running processes of our own user.
Status CheckOwnProcessesAreReadable();

}  // namespace tickwell
