#include "profiler/launch/attached.h"

#include <sys/signalfd.h>

#include <csignal>

namespace tickwell {

Descriptor TakeOverSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

void FollowUntilTold(const RecordOptions& options, const Descriptor& signals,
                     ProcessTree& tree, TreeCollector& collector) {
  const std::shared_ptr<TreeMember> root = tree.FindOrAdd(options.pid);
  while (!collector.is_stopped() &&
         (!root->has_ended || (options.follow && !tree.Living().empty()))) {
    signalfd_siginfo info;
    if (!collector.Serve(signals.get()) ||
        read(signals.get(), &info, sizeof(info)) <= 0)
      continue;
    if (static_cast<int>(info.ssi_signo) != options.toggle_signal) break;
    collector.Toggle();
  }
  collector.Stop();
}

}  // namespace tickwell
