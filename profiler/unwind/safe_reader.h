// SafeReader reads this process's memory, or another's, through pointers that
// may be garbage.
//
// Make one on the stack for each sample, since what it has learnt goes stale.
// It installs no SIGSEGV handler and leaves errno alone.
//
// Trusted ranges are read in place. Any other page costs one system call: the
// kernel copies it, which holds even while another thread unmaps it. Checking
// the page and then reading it in place is cheaper, but can fault in between,
// so it is only for memory that no other thread unmaps.

#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "profiler/base/signal_safe.h"

// Stacks hold red zones, and other threads' words.
#define TW_UNSANITIZED __attribute__((no_sanitize("address", "thread")))

namespace tickwell::unwind {

// The smallest page of any supported kernel.
inline constexpr uintptr_t kPageBytes = 4096;

struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  bool Contains(uintptr_t address) const {
    return address - start < end - start;
  }
  bool operator==(const AddressRange&) const = default;
};

struct AddressSpace;

// Room for a copying reader. Too large for a handler's stack; one reader at a
// time may use it.
struct PageCopies {
  static constexpr size_t kPages = 32;
  uintptr_t page_numbers[kPages];
  unsigned char bytes[kPages][kPageBytes];
};

// For addresses known to be readable.
template <typename T>
SIGNAL_SAFE TW_UNSANITIZED inline void LoadUnchecked(uintptr_t address,
                                                     T* value) {
  struct [[gnu::packed, gnu::may_alias]] Bytes {
    unsigned char bytes[sizeof(T)];
  };
  *reinterpret_cast<Bytes*>(value) = *reinterpret_cast<const Bytes*>(address);
}

class SafeReader {
 public:
  // Checks pages, and copies none.
  SIGNAL_SAFE SafeReader() = default;
  // For the memory of another thread. Trust() then has no effect.
  SIGNAL_SAFE explicit SafeReader(PageCopies* copies)
      : copies_(copies), is_for_another_thread_(true) {}
  // For another process. `space` must outlive it.
  SIGNAL_SAFE SafeReader(PageCopies* copies, const AddressSpace& space)
      : copies_(copies), space_(&space), is_for_another_thread_(true) {}

  // For a sample of the calling thread. Where the system refuses to copy, it
  // checks instead.
  SIGNAL_SAFE static SafeReader ForSample(PageCopies* copies) {
    return SafeReader(copies, false);
  }
  SafeReader(const SafeReader&) = delete;
  SafeReader& operator=(const SafeReader&) = delete;

  // Promises that `range` stays readable while this reader lives. Give the
  // stack that the walk starts on first. Ranges after the third are ignored.
  SIGNAL_SAFE void Trust(AddressRange range) {
    if (!is_for_another_thread_ && trusted_count_ < kMaxTrusted &&
        range.start < range.end) {
      trusted_[trusted_count_++] = range;
    }
  }

  // Both return false if any byte is unreadable.
  template <typename T>
  SIGNAL_SAFE bool Read(uintptr_t address, T* value) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= kPageBytes);
    // A value that straddles two pages finds another page in the slot.
    if (checked_[address / kPageBytes % kCheckedSlots] ==
        PageTag(address + sizeof(T) - 1)) [[likely]] {
      LoadUnchecked(address, value);
      return true;
    }
    return Copy(address, value, sizeof(T));
  }
  // `stays_mapped` promises that no other thread is unmapping that memory.
  SIGNAL_SAFE bool Copy(uintptr_t address, void* target, size_t size,
                        bool stays_mapped = false);

  // The trusted range that holds `address`, or an empty one.
  SIGNAL_SAFE AddressRange TrustedRangeAt(uintptr_t address) const {
    for (uint32_t i = 0; i < trusted_count_; ++i) {
      if (trusted_[i].Contains(address)) return trusted_[i];
    }
    return {};
  }

  // Null for this process.
  const AddressSpace* space() const { return space_; }
  uint32_t system_calls() const { return system_calls_; }

 private:
  static constexpr size_t kMaxTrusted = 3;
  static constexpr size_t kCheckedSlots = 64;

  SafeReader(PageCopies* copies, bool is_for_another_thread)
      : copies_(copies), is_for_another_thread_(is_for_another_thread) {}

  // Never zero, which marks an empty slot.
  static uintptr_t PageTag(uintptr_t address) {
    return address | (kPageBytes - 1);
  }
  // Where the byte at `address`, and the rest of its page, can be read; or 0.
  SIGNAL_SAFE uintptr_t Reach(uintptr_t address, bool stays_mapped);
  SIGNAL_SAFE uintptr_t ReachCopy(uintptr_t address);

  uintptr_t checked_[kCheckedSlots] = {};
  AddressRange trusted_[kMaxTrusted];
  uint32_t trusted_count_ = 0;
  uint32_t system_calls_ = 0;
  PageCopies* copies_ = nullptr;
  const AddressSpace* space_ = nullptr;
  uint32_t copies_made_ = 0;  // They take the slots in turn.
  bool is_for_another_thread_ = false;
};

}  // namespace tickwell::unwind
