#include "profiler/record/os/collector_thread.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "profiler/record/os/library_scope.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {

Status CollectorThread::Start(Step step, std::vector<int> kept_fds) {
  kept_fds_ = std::move(kept_fds);
  step_ = std::move(step);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  is_running_ = true;
  pthread_t thread;
  errno = pthread_create(
      &thread, nullptr,
      [](void* self) -> void* {
        static_cast<CollectorThread*>(self)->Run();
        return nullptr;
      },
      this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (errno != 0) {
    is_running_ = false;
    return FailWithErrno("start", "the recorder's thread");
  }
  thread_ = thread;
  return {};
}

void CollectorThread::Join() {
  if (!thread_) return;
  pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
  // It is still in the process for a moment, and unshare would fail.
  const int64_t deadline_ns = NowNs() + kSecondNs;
  while (ThreadExists(last_tid_) && NowNs() < deadline_ns) sched_yield();
}

void CollectorThread::ForgetAfterFork() {
  thread_.reset();
  tid_ = 0;
  is_running_ = false;
}

bool CollectorThread::Sync(int64_t timeout_ns) {
  const uint32_t request = ++wake_requests_;
  FutexWakeAll(wake_requests_);
  const int64_t deadline_ns = NowNs() + timeout_ns;
  while (true) {
    const uint32_t answered = answered_;
    if (static_cast<int32_t>(answered - request) >= 0 || !is_running_) {
      return true;
    }
    const int64_t left_ns = deadline_ns - NowNs();
    if (left_ns <= 0) return false;
    FutexWait(answered_, answered, left_ns);
  }
}

void CollectorThread::Run() {
  const LibraryScope scope;
  tid_ = last_tid_ = gettid();
  prctl(PR_SET_NAME, "tickwell");  // The CPython adapter goes by this name.
  has_own_descriptors_ = UseOwnDescriptors(kept_fds_);
  while (true) {
    const uint32_t requests = wake_requests_;
    const bool was_woken = requests != answered_;
    const std::optional<int64_t> next_ns = step_(was_woken);
    if (!next_ns) break;
    if (was_woken) {
      answered_ = requests;
      FutexWakeAll(answered_);
    }
    FutexWait(wake_requests_, requests, *next_ns - NowNs());
  }
  tid_ = 0;
  is_running_ = false;
  answered_ = ++wake_requests_;
  FutexWakeAll(answered_);
}

}  // namespace tickwell
