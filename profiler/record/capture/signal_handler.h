// The handler for the clocks' signal.
//
// Once installed it stays, so that a tick which is still pending after a stop
// harms nobody. Signals from other senders go to the host's own action.
// Threads: one at a time for each signal.

#pragma once

#include <csignal>
#include <cstddef>

#include "profiler/base/signal_safe.h"
#include "profiler/record/capture/thread_state.h"

namespace tickwell {

// False for a signal that cannot be caught, or that reports faults.
bool IsUsableSignal(int signal);

// Whether the host has a handler for it, behind ours or in its place.
SIGNAL_SAFE bool HostHandles(int signal);
// The same for a signal that carries ticks, with no system call.
SIGNAL_SAFE bool HostHandlesBehindTicks(int signal);

// Both are ignored by default, so a tick that is pending at an exec is
// harmless. Two of one signal merge, which hangs a runtime that preempts by
// SIGURG.
inline constexpr int kFirstChoiceSignal = SIGURG;
inline constexpr int kSecondChoiceSignal = SIGWINCH;
// For a profile that names no signal.
int ChooseTickSignal();

// Returns false, with errno set, if the system refuses.
SIGNAL_SAFE bool InstallTickHandler(int signal, const Channel& channel);
SIGNAL_SAFE bool TickHandlerIsInstalled(int signal);
// Has the kernel drop ticks, unless the host has a handler for that signal.
void IgnoreTicks(int signal);
// For the calling thread, after record's channel has changed its signal.
SIGNAL_SAFE void MoveTimerToChannelSignal(ThreadState& thread);

// Whether one of this library's clocks sent it.
SIGNAL_SAFE bool IsTick(const siginfo_t& info);

// Whether the tick handler has been put in front of the host's action.
SIGNAL_SAFE bool IsInFront(int signal);
// For such a signal: does for the host what sigaction would, and stays in
// front.
SIGNAL_SAFE void ChainHostAction(int signal, const struct sigaction* action,
                                 struct sigaction* old);

// The kernel kills a thread whose alternate stack cannot hold a signal's frame.
// If `bytes` may be too few, ticks are taken on threads' own stacks from now
// on.
SIGNAL_SAFE void AllowForAlternateStack(size_t bytes);
void AllowForOwnAlternateStack();

}  // namespace tickwell
