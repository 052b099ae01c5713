#include "profiler/unwind/safe_reader.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "profiler/unwind/address_space.h"
#include "profiler/unwind/registers.h"

namespace tickwell::unwind {
namespace {

// The kernel copies the signal set in before it rejects the first argument, so
// this changes nothing and tells EFAULT from EINVAL. No call does less.
SIGNAL_SAFE bool PageIsReadable(uintptr_t page) {
  constexpr uintptr_t kInvalidHow = ~uintptr_t{0};
  constexpr uintptr_t kSignalSetBytes = 8;
  return RawSyscall(SYS_rt_sigprocmask, kInvalidHow, page, 0,
                    kSignalSetBytes) == -EINVAL;
}

// Not for a handler, where the descriptors would be among the host's.
SIGNAL_SAFE bool CopyPageThroughPipe(uintptr_t page, void* target) {
  int ends[2];
  if (RawSyscall(SYS_pipe2, reinterpret_cast<uintptr_t>(ends),
                 O_CLOEXEC | O_NONBLOCK) != 0) {
    return false;
  }
  const bool copied =
      RawSyscall(SYS_write, ends[1], page, kPageBytes) == kPageBytes &&
      RawSyscall(SYS_read, ends[0], reinterpret_cast<uintptr_t>(target),
                 kPageBytes) == kPageBytes;
  RawSyscall(SYS_close, ends[0]);
  RawSyscall(SYS_close, ends[1]);
  return copied;
}

// Returns the bytes copied, or -errno.
SIGNAL_SAFE long CopyPage(uintptr_t page, void* target) {
  const iovec local = {target, kPageBytes};
  const iovec remote = {reinterpret_cast<void*>(page), kPageBytes};
  // The process id would stop working when the main thread exits.
  return RawSyscall(SYS_process_vm_readv, RawSyscall(SYS_gettid),
                    reinterpret_cast<uintptr_t>(&local), 1,
                    reinterpret_cast<uintptr_t>(&remote), 1);
}

// Unlike process_vm_readv, this never waits for a userfaultfd, nor reads the
// program that an exec has put in its place.
SIGNAL_SAFE long CopyPageOf(const AddressSpace& space, uintptr_t page,
                            void* target) {
  return std::max(
      0L, RawSyscall(SYS_pread64, space.memory_fd,
                     reinterpret_cast<uintptr_t>(target), kPageBytes, page));
}

// Not memcpy, which sanitizers intercept.
SIGNAL_SAFE TW_UNSANITIZED void CopyBytes(uintptr_t source,
                                          unsigned char* target, size_t size) {
  size_t done = 0;
  for (; done + 8 <= size; done += 8) {
    uint64_t word;
    LoadUnchecked(source + done, &word);
    asm("" : "+r"(word));
    __builtin_memcpy(target + done, &word, 8);
  }
  for (; done < size; ++done) {
    target[done] = *reinterpret_cast<volatile unsigned char*>(source + done);
  }
}

}  // namespace

uintptr_t SafeReader::Reach(uintptr_t address, bool stays_mapped) {
  if (address < kPageBytes) return 0;
  uintptr_t& slot = checked_[address / kPageBytes % kCheckedSlots];
  if (slot != PageTag(address) && !TrustedRangeAt(address).Contains(address)) {
    if (copies_ != nullptr && (is_for_another_thread_ || !stays_mapped)) {
      const uintptr_t copy = ReachCopy(address);
      if (copies_ != nullptr) return copy;
    }
    ++system_calls_;
    if (!PageIsReadable(address & -kPageBytes)) return 0;
  }
  slot = PageTag(address);
  return address;
}

// Forgets `copies_` if this reader must check pages from now on.
uintptr_t SafeReader::ReachCopy(uintptr_t address) {
  if (space_ != nullptr) {
    if (space_->copied.Contains(address)) {
      return reinterpret_cast<uintptr_t>(space_->copy) +
             (address - space_->copied.start);
    }
    if (space_->stale.Contains(address)) return 0;
  }
  const uintptr_t number = address / kPageBytes;
  const size_t used = std::min<size_t>(copies_made_, PageCopies::kPages);
  size_t slot = 0;
  while (slot < used && copies_->page_numbers[slot] != number) ++slot;
  if (slot == used) {
    slot = copies_made_ % PageCopies::kPages;
    copies_->page_numbers[slot] = 0;
    ++system_calls_;
    const long size =
        space_ != nullptr
            ? CopyPageOf(*space_, number * kPageBytes, copies_->bytes[slot])
            : CopyPage(number * kPageBytes, copies_->bytes[slot]);
    // Some containers and emulators refuse the call.
    if (size == -ENOSYS || size == -EPERM) {
      if (!is_for_another_thread_) copies_ = nullptr;
      if (copies_ == nullptr ||
          !CopyPageThroughPipe(number * kPageBytes, copies_->bytes[slot]))
        return 0;
    } else if (size != kPageBytes) {
      return 0;
    }
    copies_->page_numbers[slot] = number;
    ++copies_made_;
  }
  return reinterpret_cast<uintptr_t>(copies_->bytes[slot]) +
         address % kPageBytes;
}

bool SafeReader::Copy(uintptr_t address, void* target, size_t size,
                      bool stays_mapped) {
  auto* next = static_cast<unsigned char*>(target);
  while (size > 0) {
    const uintptr_t source = Reach(address, stays_mapped);
    if (source == 0) return false;
    const size_t part = std::min(size, kPageBytes - address % kPageBytes);
    CopyBytes(source, next, part);
    address += part;
    next += part;
    size -= part;
  }
  return true;
}

}  // namespace tickwell::unwind
