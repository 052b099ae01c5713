// The handler for the clocks' signal.
//
// Once installed it stays, so that a tick which is still pending after a stop
// harms nobody. Signals from other senders go to what the host had set before.
// Threads: one at a time.

#pragma once

#include "profiler/base/result.h"

namespace tickwell {

// False for a signal that cannot be caught, or that reports faults.
bool IsUsableSignal(int signal);

Status InstallTickHandler(int signal);
bool TickHandlerIsInstalled(int signal);

}  // namespace tickwell
