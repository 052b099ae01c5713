#include "profiler/record/capture/toggle_signal.h"

#include <atomic>
#include <csignal>

#include "profiler/record/capture/channel.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

struct Toggles {
  std::atomic<uint32_t> count = 0;
  std::atomic<int64_t> last_ns = 0;
};
constinit Toggles toggles[NSIG];

SIGNAL_SAFE void HandleToggle(int signal) {
  const int64_t now_ns = NowNs();
  if (now_ns - toggles[signal].last_ns.exchange(now_ns) <
      preload::kTogglesTogetherNs)
    return;
  ++toggles[signal].count;
  Channel::Of(ChannelId::kOwn).WakeReader();
  const Channel& record = Channel::Of(ChannelId::kRecord);
  if (StreamHeader* header = record.header();
      header != nullptr && record.board()->toggle_signal == signal) {
    ++header->notice.toggles;
    FutexWakeAll(record.board()->bell);
  }
}

}  // namespace

Status InstallToggleHandler(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
      action.sa_handler != HandleToggle) {
    return Fail("signal {} has a handler already", signal);
  }
  action = {};
  action.sa_handler = HandleToggle;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  if (sigaction(signal, &action, nullptr) == 0) return {};
  return FailWithErrno("handle signal", std::to_string(signal));
}

uint32_t CountToggles(int signal) { return toggles[signal].count; }

}  // namespace tickwell
