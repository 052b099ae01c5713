// OffCpuWatch accounts for the time that one thread spends off the CPU.
//
// It knows that time exactly, from the thread's CPU time, and pays it out to
// the stacks at which the thread is found blocked. What is left over was spent
// waiting for a CPU.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "profiler/record/os/linux_system.h"
#include "profiler/record/stream/tick.h"

namespace tickwell {

class OffCpuWatch {
 public:
  OffCpuWatch(ThreadKey thread, int64_t now_ns, int64_t cpu_ns)
      : thread_(thread),
        wall_ns_(now_ns),
        cpu_ns_(cpu_ns),
        ran_at_ns_(now_ns) {}

  // As of the last poll.
  int64_t cpu_ns() const { return cpu_ns_; }
  bool is_asleep() const {
    return is_blocked_ && wall_ns_ - ran_at_ns_ >= kAsleepAfterNs;
  }

  // The next poll reads its stack again, even if it has not run.
  void ForgetStack() { is_blocked_ = false; }

  // If it is asleep, takes it not to have run up to then.
  template <typename Send>
  void PaySleep(int64_t time_ns, Send send) {
    if (!is_asleep() || time_ns <= wall_ns_) return;
    const CapturedTick tick = {{.time_ns = time_ns,
                                .weight_ns = time_ns - wall_ns_,
                                .thread = thread_,
                                .vm_state = vm_state_,
                                .source = TickSource::kStillBlocked,
                                .wait = wait_}};
    if (send(tick)) wall_ns_ = time_ns;
  }

  // `look()` gives the thread's tick if it is blocked. `send(tick)` returns
  // whether there was room. `vm_state` is for time spent waiting for a CPU.
  template <typename Look, typename Send>
  void Poll(int64_t now_ns, int64_t cpu_ns, int64_t period_ns,
            uint32_t vm_state, Look look, Send send) {
    if (cpu_ns != cpu_ns_) ran_at_ns_ = now_ns;
    const int64_t elapsed_ns = now_ns - std::exchange(wall_ns_, now_ns);
    const int64_t ran_ns = cpu_ns - std::exchange(cpu_ns_, cpu_ns);
    unpaid_ns_ += elapsed_ns - ran_ns;

    std::optional<CapturedTick> blocked;
    if (is_blocked_ && ran_ns == 0) {
      blocked = {{.vm_state = vm_state_,
                  .source = TickSource::kStillBlocked,
                  .wait = wait_}};
    } else if (unpaid_ns_ > period_ns / 4) {
      blocked = look();
    }
    CapturedTick tick =
        blocked.value_or(CapturedTick{{.vm_state = vm_state,
                                       .source = TickSource::kWaitingForCpu,
                                       .wait = Wait::kForCpu}});
    TickHeader& header = tick.header;
    header.time_ns = now_ns;
    header.thread = thread_;
    header.weight_ns = blocked ? std::clamp<int64_t>(unpaid_ns_, 0, elapsed_ns)
                               : unpaid_ns_ - kMaxUnpaidPeriods * period_ns;
    is_blocked_ = false;
    // If the ring is full, the time stays unpaid and the stack is read again.
    if ((!blocked && header.weight_ns < period_ns) || !send(tick)) return;
    unpaid_ns_ -= header.weight_ns;
    is_blocked_ = blocked.has_value();
    vm_state_ = header.vm_state;
    wait_ = header.wait;
  }

 private:
  // Polls that miss a short sleep leave time unpaid for the next one to claim.
  static constexpr int64_t kMaxUnpaidPeriods = 8;
  static constexpr int64_t kAsleepAfterNs = 50 * kMillisecondNs;

  ThreadKey thread_;
  int64_t wall_ns_;
  int64_t cpu_ns_;
  int64_t ran_at_ns_;
  int64_t unpaid_ns_ = 0;
  bool is_blocked_ = false;
  Wait wait_ = Wait::kNone;
  uint32_t vm_state_ = 0;
};

}  // namespace tickwell
