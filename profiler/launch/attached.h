// Runs the recording of a process that is not ours.
#pragma once

#include "profiler/launch/tree_collector.h"

namespace tickwell {

// Blocks those that end or toggle a recording, for good, so that a second
// Ctrl-C cannot lose the profile. Call it before any thread starts.
Descriptor TakeOverSignals();

// Returns once a signal, the duration or the process's end has stopped it.
void FollowUntilTold(const RecordOptions& options, const Descriptor& signals,
                     ProcessTree& tree, TreeCollector& collector);

}  // namespace tickwell
