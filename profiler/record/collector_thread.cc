#include "profiler/record/collector_thread.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "profiler/record/library_scope.h"
#include "profiler/record/linux_system.h"

namespace tickwell {
namespace {

constinit std::atomic<uint32_t> wake_requests = 0;

}  // namespace

void WakeCollector() {
  ++wake_requests;
  FutexWakeAll(wake_requests);
}

Status CollectorThread::Start(Step step) {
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
    return FailWithErrno("start", "the collector's thread");
  }
  thread_ = thread;
  return {};
}

void CollectorThread::Join() {
  if (thread_) pthread_join(*std::exchange(thread_, std::nullopt), nullptr);
}

void CollectorThread::ForgetAfterFork() {
  thread_.reset();
  tid_ = 0;
  is_running_ = false;
}

bool CollectorThread::Sync(int64_t timeout_ns) {
  const uint32_t request = ++wake_requests;
  FutexWakeAll(wake_requests);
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
  tid_ = gettid();
  prctl(PR_SET_NAME, "tickwell");  // The CPython adapter goes by this name.
  has_own_descriptors_ = UseOwnDescriptors();
  while (true) {
    const uint32_t requests = wake_requests;
    const bool was_woken = requests != answered_;
    const std::optional<int64_t> next_ns = step_(was_woken);
    if (!next_ns) break;
    if (was_woken) {
      answered_ = requests;
      FutexWakeAll(answered_);
    }
    FutexWait(wake_requests, requests, *next_ns - NowNs());
  }
  tid_ = 0;
  is_running_ = false;
  answered_ = ++wake_requests;
  FutexWakeAll(answered_);
}

}  // namespace tickwell
