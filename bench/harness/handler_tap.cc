#include "bench/harness/handler_tap.h"

#include <atomic>

extern "C" int __sigaction(int, const struct sigaction*, struct sigaction*);

namespace {

std::atomic<int> tapped_signal = 0;
struct sigaction profilers_action;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sigaction(int signal, const struct sigaction* action,
              struct sigaction* old) noexcept {
  const int result = __sigaction(signal, action, old);
  if (old != nullptr && signal == tapped_signal) *old = profilers_action;
  return result;
}

namespace tickwell::bench {

HandlerTap::HandlerTap(int signal, Handler tap) {
  __sigaction(signal, nullptr, &profilers_action);
  tapped_signal = signal;
  struct sigaction tapped = profilers_action;
  tapped.sa_sigaction = tap;
  __sigaction(signal, &tapped, nullptr);
}

HandlerTap::~HandlerTap() {
  __sigaction(tapped_signal, &profilers_action, nullptr);
  tapped_signal = 0;
}

void HandlerTap::CallProfiler(int signal, siginfo_t* info, void* context) {
  profilers_action.sa_sigaction(signal, info, context);
}

}  // namespace tickwell::bench
