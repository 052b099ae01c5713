// Samples the time that threads wait for locks, once by the waiter's stack and
// once by the holder's.
//
// Each awaited lock has an account of the waiting that nobody has been blamed
// for. A release takes all of it. What is left when a waiter gets the lock is
// the time that it took to wake, or is owed by a release that was not seen.
//
// Threads: any. Nothing here takes a lock, allocates or changes errno.

#pragma once

#include "runtime/include/watch_protocol.h"

namespace tickwell {

extern const preload::LockHooks kLockHooks;

// Whether any profile wants them.
bool AreLocksSampled();

// In a child, which has none of the threads that were waiting.
void ForgetLockWaitsAfterFork();

}  // namespace tickwell
