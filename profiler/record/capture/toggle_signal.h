// A signal by which a user starts and stops recording.

#pragma once

#include <cstdint>

#include "profiler/base/result.h"

namespace tickwell {

// Fails if the host has a handler for it. Ours stays for good, since a signal
// that comes late must not end the process.
Status InstallToggleHandler(int signal);

// Two that come together count once: one signal to a process group may arrive
// both directly and by way of a parent that passes signals on.
uint32_t CountToggles(int signal);

}  // namespace tickwell
