#include "profiler/crash/stopped_threads.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <memory>

namespace tickwell::crash {
namespace {

// One left pending kills nobody. SIGURG is the recorder's, which would take
// another handler for the host's.
constexpr int kStopSignal = SIGWINCH;

constinit Thread thread_slots[kMaxThreads] = {};
// Odd while a report is being written.
constinit std::atomic<uint32_t> stop_phase = 0;
struct sigaction earlier_stop_action;
pid_t stopping_process;

// Null if there is no room.
Thread* SlotOf(pid_t id) {
  for (Thread& slot : thread_slots) {
    pid_t owner = slot.id;
    if (owner == 0 && slot.id.compare_exchange_strong(owner, id)) return &slot;
    if (owner == id) return &slot;
  }
  return nullptr;
}

void WaitForRelease(int crash_signal, const ucontext_t& context) {
  const uint32_t phase = stop_phase;
  if (phase % 2 == 0) return;
  if (Thread* slot = SlotOf(gettid())) {
    slot->crash_signal = crash_signal;
    slot->context = &context;
  }
  while (stop_phase == phase) {
    syscall(SYS_futex, &stop_phase, FUTEX_WAIT_PRIVATE, phase, nullptr);
  }
}

void OnStopSignal(int, siginfo_t*, void* context) {
  const int saved_errno = errno;
  WaitForRelease(0, *static_cast<ucontext_t*>(context));
  errno = saved_errno;
}

uint64_t ParseHex(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value, 16);
  return value;
}

bool MayStillAnswer(const Thread& thread) {
  if (thread.context != nullptr) return false;
  static char room[4096];
  const std::string_view status =
      ReadTaskFile(stopping_process, thread.id, "status", room);
  const auto has_stop_signal = [&](std::string_view field) {
    const size_t at = status.find(field);
    return at != status.npos &&
           (ParseHex(status.substr(at + field.size())) >> (kStopSignal - 1) &
            1);
  };
  // One that is runnable may only be inside another handler, or inside ours.
  if (status.find("\nState:\tR") != status.npos) return true;
  return status.find("\nState:\tZ") == status.npos &&
         has_stop_signal("\nSigPnd:\t") && !has_stop_signal("\nSigBlk:\t");
}

}  // namespace

bool BeginStopping(int signal, const ucontext_t& context) {
  uint32_t phase = stop_phase & ~1U;
  if (!stop_phase.compare_exchange_strong(phase, phase + 1)) {
    WaitForRelease(signal, context);
    return false;
  }
  stopping_process = getpid();
  if (Thread* slot = SlotOf(gettid())) {
    slot->crash_signal = signal;
    slot->context = &context;
  }
  struct sigaction action = {};
  action.sa_sigaction = OnStopSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(kStopSignal, &action, &earlier_stop_action);
  return true;
}

void StopOtherThreads(Deadline deadline) {
  ForEachThread(stopping_process, [](pid_t id) {
    const Thread* slot = SlotOf(id);
    if (slot != nullptr && slot->context == nullptr) {
      tgkill(stopping_process, id, kStopSignal);
    }
  });
  for (const Thread& thread : KnownThreads()) {
    while (MayStillAnswer(thread) && !deadline.has_passed()) Nap();
  }
}

void LocateUnstoppedThreads() {
  for (Thread& thread : std::span(thread_slots, KnownThreads().size())) {
    if (thread.context != nullptr) continue;
    // "running", or the call's number and arguments and then "SP PC".
    static char room[256];
    const std::string_view text =
        ReadTaskFile(stopping_process, thread.id, "syscall", room);
    const size_t pc_at = text.rfind(' ');
    if (pc_at == text.npos) continue;
    thread.blocked_pc = ParseHex(text.substr(pc_at + 1));
    thread.blocked_sp = ParseHex(text.substr(text.rfind(' ', pc_at - 1) + 1));
  }
}

std::span<const Thread> KnownThreads() {
  return {thread_slots,
          std::ranges::find_if(
              thread_slots, [](const Thread& slot) { return slot.id == 0; })};
}

void ReleaseThreads() {
  sigaction(kStopSignal, &earlier_stop_action, nullptr);
  for (Thread& slot : std::span(thread_slots, KnownThreads().size())) {
    std::construct_at(&slot);
  }
  ++stop_phase;
  syscall(SYS_futex, &stop_phase, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace tickwell::crash
