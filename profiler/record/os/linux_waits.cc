#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>

#include "profiler/record/os/wait.h"

namespace tickwell {
namespace {

// clang-format off
constexpr long kSleepingCalls[] = {
    SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
#ifdef SYS_pause
    SYS_pause,
#endif
};

constexpr long kCallsForChildren[] = {
    SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3,
#ifdef SYS_vfork
    SYS_vfork,
#endif
};

constexpr long kLockingCalls[] = {SYS_flock, SYS_semop, SYS_semtimedop};

constexpr long kInputAndOutputCalls[] = {
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2,
    SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2,
    SYS_accept, SYS_accept4, SYS_connect, SYS_recvfrom, SYS_recvmsg,
    SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_sendfile,
    SYS_splice, SYS_copy_file_range, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_io_getevents, SYS_io_uring_enter, SYS_msgrcv, SYS_msgsnd,
    SYS_mq_timedreceive, SYS_mq_timedsend, SYS_openat, SYS_close, SYS_fsync,
    SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_msync, SYS_ftruncate,
    SYS_fallocate, SYS_getdents64, SYS_newfstatat, SYS_statx, SYS_unlinkat,
    SYS_mkdirat, SYS_renameat2,
#ifdef SYS_open
    SYS_epoll_wait, SYS_open, SYS_stat, SYS_lstat, SYS_unlink, SYS_mkdir,
    SYS_rename,
#endif
};
// clang-format on

// Which argument has the number of descriptors, or -1 for another call.
int PlaceOfDescriptorCount(long number) {
#ifdef SYS_poll
  if (number == SYS_select) return 0;
  if (number == SYS_poll) return 1;
#endif
  return number == SYS_pselect6 ? 0 : number == SYS_ppoll ? 1 : -1;
}

Wait WaitOnFutex(int operation, uint32_t value) {
  constexpr uint32_t kLockedWithWaiters = 2;
  constexpr uint32_t kLargestLockState = 3;
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_LOCK_PI ||
      (command == FUTEX_WAIT && value == kLockedWithWaiters))
    return Wait::kLock;
  // pthread_join waits for the kernel to clear the thread's id.
  const bool is_shared = (operation & FUTEX_PRIVATE_FLAG) == 0;
  return command == FUTEX_WAIT_BITSET && is_shared && value > kLargestLockState
             ? Wait::kChild
             : Wait::kFutex;
}

}  // namespace

Wait WaitInCall(long number, std::span<const uint64_t, 6> arguments) {
  const auto is_in = [number](std::span<const long> calls) {
    return std::ranges::count(calls, number) != 0;
  };
  const auto second = static_cast<int>(arguments[1]);
  if (number == SYS_futex) return WaitOnFutex(second, arguments[2]);
  if (const int place = PlaceOfDescriptorCount(number); place >= 0)
    return static_cast<int>(arguments[place]) == 0 ? Wait::kSleep : Wait::kIo;
  if (is_in(kLockingCalls) ||
      (number == SYS_fcntl && (second == F_SETLKW || second == F_OFD_SETLKW)))
    return Wait::kLock;
  if (is_in(kSleepingCalls)) return Wait::kSleep;
  if (is_in(kCallsForChildren)) return Wait::kChild;
  return is_in(kInputAndOutputCalls) ? Wait::kIo : Wait::kUnknown;
}

}  // namespace tickwell
