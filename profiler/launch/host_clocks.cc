#include "profiler/launch/host_clocks.h"

#include <csignal>

#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_clock.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {

void HostClocks::AddThread(uint64_t own_tid) {
  constexpr size_t kMostThreads = 1 << 16;
  if (threads_.size() < kMostThreads) threads_[own_tid] = {};
  has_new_threads_ = tids_are_stale_ = true;
}

pid_t HostClocks::FindThread(uint64_t own_tid, pid_t own_pid) {
  auto tid = static_cast<pid_t>(own_tid);
  if (own_pid != pid_) {
    if (std::exchange(tids_are_stale_, false)) ReadThreadIds();
    const auto found = tids_by_own_.find(own_tid);
    tid = found != tids_by_own_.end() ? found->second : 0;
  }
  return tid > 0 && (tgkill(pid_, tid, 0) == 0 || errno == EPERM) ? tid : 0;
}

size_t HostClocks::Keep(const Setting& setting, pid_t own_pid) {
  if (std::exchange(setting_, setting) != setting) {
    for (auto& [own_tid, thread] : threads_) thread = {};
    has_new_threads_ = true;
  }
  if (!std::exchange(has_new_threads_, false) || setting.signal == 0) return 0;
  size_t refused = 0;
  for (auto& [own_tid, thread] : threads_) {
    if (std::exchange(thread.was_offered, true)) continue;
    const pid_t tid = FindThread(own_tid, own_pid);
    if (tid == 0) continue;
    thread.event = Descriptor(
        OpenPerfClock(tid, setting.signal, setting.period_ns, setting.alias));
    refused +=
        !thread.event && FindThread(own_tid, own_pid) != 0 && errno != ESRCH;
  }
  return refused;
}

void HostClocks::ReadThreadIds() {
  tids_by_own_.clear();
  for (const pid_t tid : ListThreadsOf(pid_))
    tids_by_own_[OwnIdOf(pid_, tid)] = tid;
}

}  // namespace tickwell
