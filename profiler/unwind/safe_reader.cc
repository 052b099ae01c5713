#include "profiler/unwind/safe_reader.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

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

// Some containers and emulators refuse process_vm_readv.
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

SIGNAL_SAFE bool CopyPage(uintptr_t page, void* target) {
  const iovec local = {target, kPageBytes};
  const iovec remote = {reinterpret_cast<void*>(page), kPageBytes};
  // The process id would stop working when the main thread exits.
  const long size = RawSyscall(SYS_process_vm_readv, RawSyscall(SYS_gettid),
                               reinterpret_cast<uintptr_t>(&local), 1,
                               reinterpret_cast<uintptr_t>(&remote), 1);
  if (size == -ENOSYS || size == -EPERM) {
    return CopyPageThroughPipe(page, target);
  }
  return size == kPageBytes;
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

SafeReader::SafeReader(PageCopies* copies) : copies_(copies) {
  std::ranges::fill(copies->page_numbers, 0);
}

uintptr_t SafeReader::Reach(uintptr_t address) {
  const uintptr_t number = address / kPageBytes;
  if (number == 0) return 0;

  if (copies_ != nullptr) {
    const size_t slot = number % PageCopies::kPages;
    if (copies_->page_numbers[slot] != number) {
      ++system_calls_;
      copies_->page_numbers[slot] = 0;
      if (!CopyPage(number * kPageBytes, copies_->bytes[slot])) return 0;
      copies_->page_numbers[slot] = number;
    }
    return reinterpret_cast<uintptr_t>(copies_->bytes[slot]) +
           address % kPageBytes;
  }

  uintptr_t& slot = checked_[number % kCheckedSlots];
  if (slot != PageTag(address) && !TrustedRangeAt(address).Contains(address)) {
    ++system_calls_;
    if (!PageIsReadable(number * kPageBytes)) return 0;
  }
  slot = PageTag(address);
  return address;
}

bool SafeReader::Copy(uintptr_t address, void* target, size_t size) {
  auto* next = static_cast<unsigned char*>(target);
  while (size > 0) {
    const uintptr_t source = Reach(address);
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
