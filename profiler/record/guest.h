// This process's part in `tickwell record`: it captures into memory that the
// collector has given it, and does nothing else. Joining takes no thread and no
// heap memory, and keeps no descriptor.
//
// Threads: any.

#pragma once

#include <string_view>

#include "profiler/record/capture/channel.h"
#include "profiler/record/stream/events.h"

namespace tickwell::guest {

// Once. Null if the handler cannot be installed.
const preload::Hooks* Join(preload::Connect connect,
                           const preload::Connection& connection);
// In a forked child, which needs a stream of its own.
void RejoinAfterFork();
// In a child that was forked in the middle of a call of the library's.
void AbandonAfterFork();

SIGNAL_SAFE bool IsRecorded();
// Whether the host has installed a filter that may kill for our system calls.
SIGNAL_SAFE bool IsMuted();
// Zero unless allocations are being recorded.
uint32_t AllocationInterval();

// Waits a short while for room. One thread at a time for each ring.
bool PushToCollector(const Ring& ring, RecordKind kind, std::string_view bytes);
// Counts an event that did not fit, and has the collector drop what may now be
// untrue.
void LoseEvents(const Ring& ring);
// True once after such a loss, when there is room to repeat everything.
bool TakeNeedToRepeat();

// These wait briefly, and return whether the collector has read all there is.
SIGNAL_SAFE bool AwaitCollector();
SIGNAL_SAFE bool AwaitFlush(int64_t timeout_ns);

}  // namespace tickwell::guest
