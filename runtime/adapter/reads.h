// Reads through pointers that may be garbage, and that cannot fault: a
// walker's, or without a walk, ones that are safe while another thread frees
// what they read. All of it is signal-safe.
#pragma once

#include <array>
#include <cstring>

#include "runtime/adapter/host.h"
#include "runtime/adapter/range.h"

namespace tickwell::adapter {

// It makes no call for the `kRanges` ranges that are known to be readable, nor
// for the last `kPages` pages that it has read.
template <size_t kRanges, size_t kPages = 0>
class Reads {
 public:
  Reads() = default;
  // `keeps_pages` promises that nothing is unmapped while this lives.
  explicit Reads(tw_walk* walk, Range readable = {}, bool keeps_pages = false)
      : readable_{readable}, walk_(walk), keeps_pages_(keeps_pages) {}

  bool Copy(Address address, void* out, size_t size) const {
    for (const Range& range : readable_) {
      if (range.Contains(address, size)) return CopyInPlace(address, out, size);
    }
    return CopyFromHost(walk_, address, out, size);
  }

  template <typename T>
  bool Read(Address address, T& out) const {
    if constexpr (kPages != 0) {
      // A value that straddles two pages finds another page in the slot.
      Address& slot = pages_[address / kPageBytes % kPages];
      if (slot == PageTag(address + sizeof(T) - 1))
        return CopyInPlace(address, &out, sizeof(T));
      if (!Copy(address, &out, sizeof(T))) return false;
      if (keeps_pages_) slot = PageTag(address);
      return true;
    }
    return Copy(address, &out, sizeof(T));
  }

  // Also checks that the collectable object there is of that type.
  template <typename T>
  bool ReadObject(Address address, T& out) const {
    return Read(address, out) && out.type == T::kType;
  }

  // Zero if it cannot be read.
  template <typename T = Address>
  T Get(Address address) const {
    T value;
    return Read(address, value) ? value : T{};
  }

 protected:
  std::array<Range, kRanges> readable_;

 private:
  static constexpr Address kPageBytes = 4096;

  // Never zero, which marks an empty slot.
  static Address PageTag(Address address) { return address | (kPageBytes - 1); }

  static bool CopyInPlace(Address address, void* out, size_t size) {
    std::memcpy(out, reinterpret_cast<const void*>(address), size);
    return true;
  }

  tw_walk* walk_ = nullptr;
  bool keeps_pages_ = false;
  mutable std::array<Address, kPages> pages_ = {};
};

}  // namespace tickwell::adapter
