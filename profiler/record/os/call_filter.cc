#include "profiler/record/os/call_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "profiler/unwind/registers.h"

namespace tickwell {
namespace {

#ifdef __x86_64__
constexpr uint32_t kThisArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t kThisArchitecture = AUDIT_ARCH_AARCH64;
#endif

CallFate FateOfAction(uint32_t action) {
  switch (action & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
      return CallFate::kAllowed;
    case SECCOMP_RET_ERRNO:
      return CallFate::kFails;
    default:  // A trap or a supervisor was not written with our calls in mind.
      return CallFate::kKills;
  }
}

// Follows every way through a filter that one call can take. Jumps only go
// forwards, so one pass does.
class FilterTrace {
 public:
  explicit FilterTrace(long number) : number_(number) {
    Reach(0, Value::kUnknown);
  }

  CallFate Run(std::span<const sock_filter> filter) {
    CallFate worst = CallFate::kAllowed;
    for (size_t at = 0; at < filter.size(); ++at) {
      for (const Value value :
           {Value::kNumber, Value::kArchitecture, Value::kUnknown}) {
        if (reached_[Slot(at, value)]) {
          worst = std::max(worst, Step(filter[at], at + 1, value));
        }
      }
    }
    return worst;
  }

 private:
  // What the accumulator holds.
  enum class Value { kNumber, kArchitecture, kUnknown };

  static size_t Slot(size_t at, Value value) {
    return 3 * at + static_cast<size_t>(value);
  }

  void Reach(size_t at, Value value) {
    if (at < BPF_MAXINSNS) reached_[Slot(at, value)] = true;
  }

  CallFate Step(const sock_filter& step, size_t next, Value value) {
    if (step.code == (BPF_RET | BPF_K)) return FateOfAction(step.k);
    if (BPF_CLASS(step.code) == BPF_RET) return CallFate::kKills;
    if (step.code == (BPF_JMP | BPF_JA)) {
      Reach(next + step.k, value);
    } else if (BPF_CLASS(step.code) == BPF_JMP) {
      const std::optional<bool> holds = Test(step, value);
      if (holds.value_or(true)) Reach(next + step.jt, value);
      if (!holds.value_or(false)) Reach(next + step.jf, value);
    } else {
      Reach(next, Loaded(step));
    }
    return CallFate::kAllowed;
  }

  static Value Loaded(const sock_filter& step) {
    if (step.code != (BPF_LD | BPF_W | BPF_ABS)) return Value::kUnknown;
    if (step.k == offsetof(seccomp_data, nr)) return Value::kNumber;
    return step.k == offsetof(seccomp_data, arch) ? Value::kArchitecture
                                                  : Value::kUnknown;
  }

  std::optional<bool> Test(const sock_filter& step, Value value) const {
    if (value == Value::kUnknown || BPF_SRC(step.code) != BPF_K) return {};
    const uint32_t held = value == Value::kNumber ? number_ : kThisArchitecture;
    if (BPF_OP(step.code) == BPF_JEQ) return held == step.k;
    if (BPF_OP(step.code) == BPF_JGT) return held > step.k;
    if (BPF_OP(step.code) == BPF_JGE) return held >= step.k;
    return (held & step.k) != 0;
  }

  const uint32_t number_;
  std::bitset<3 * BPF_MAXINSNS> reached_;
};

}  // namespace

bool HasCallFilter() { return prctl(PR_GET_SECCOMP) > 0; }

bool SurvivesInACopy(void (*calls)()) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // With no signal at its end, the host's own waits do not see it.
  const long copy = unwind::RawSyscall(SYS_clone);
  if (copy == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    calls();
    unwind::RawSyscall(SYS_exit_group);
  }
  int status = -1;
  if (copy > 0) waitpid(copy, &status, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return status == 0;
}

CallFate FateOfCall(std::span<const sock_filter> filter, long number) {
  return FilterTrace(number).Run(
      filter.first(std::min<size_t>(filter.size(), BPF_MAXINSNS)));
}

}  // namespace tickwell
