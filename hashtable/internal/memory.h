// Allocation through the user's allocator, with clean-up that also compiles
// under -fno-exceptions.

#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/huge_pages.h"
#include "tickwell/hashtable/internal/layout.h"

namespace tickwell::table_internal {

template <typename Exception>
[[noreturn, gnu::cold]] void Throw([[maybe_unused]] const char* message) {
#ifdef __cpp_exceptions
  throw Exception(message);
#else
  std::abort();
#endif
}

// Runs `undo` on leaving the scope, unless dismissed.
template <typename Undo>
class Guard {
 public:
  explicit Guard(Undo undo) : undo_(std::move(undo)) {}
  Guard(const Guard&) = delete;
  ~Guard() {
    if (armed_) undo_();
  }
  void Dismiss() { armed_ = false; }

 private:
  Undo undo_;
  bool armed_ = true;
};

template <typename Allocator, typename T>
using Rebound =
    typename std::allocator_traits<Allocator>::template rebind_alloc<T>;

// Working space for a known number of values.
template <typename T, typename Allocator>
class Scratch {
 public:
  Scratch(const Allocator& allocator, size_t capacity)
      : allocator_(allocator),
        capacity_(capacity),
        values_(capacity == 0 ? nullptr : allocator_.allocate(capacity)) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::destroy_n(values_, size_);
    if (values_ != nullptr) allocator_.deallocate(values_, capacity_);
  }

  template <typename... Args>
  void Add(Args&&... args) {
    std::allocator_traits<Rebound<Allocator, T>>::construct(
        allocator_, values_ + size_, std::forward<Args>(args)...);
    ++size_;
  }
  T& operator[](size_t index) { return values_[index]; }

 private:
  Rebound<Allocator, T> allocator_;
  size_t capacity_;
  T* values_;
  size_t size_ = 0;
};

// Sizes, allocates and frees the block behind a Layout.
template <typename Slot, bool kOrdered>
struct Block {
  static constexpr size_t kAlignment = alignof(Slot) > alignof(Group)
                                           ? alignof(Slot)
                                           : alignof(Group);
  struct alignas(kAlignment) Unit {
    char bytes[kAlignment];
  };

  // NOLINTNEXTLINE(bugprone-sizeof-expression): a slot may well be a pointer.
  static constexpr size_t kSlotBytes = sizeof(Slot);

  // Links are 32 bits wide; otherwise the byte count must not overflow.
  static constexpr size_t kMaxGroups =
      kOrdered ? size_t{1} << 28
               : std::bit_floor((~size_t{0} >> 6) / (kSlotBytes + 2));

  static constexpr size_t Units(size_t bytes) {
    return (bytes + kAlignment - 1) / kAlignment;
  }
  static constexpr size_t SlotsOffset(size_t groups) {
    const size_t links = kOrdered ? groups * kGroupSlots + 1 : 0;
    return Units(groups * sizeof(Group) + links * sizeof(Link)) * kAlignment;
  }
  static constexpr size_t Bytes(size_t groups) {
    if (groups == 0) return 0;
    return SlotsOffset(groups) +
           Units(groups * kGroupSlots * kSlotBytes) * kAlignment;
  }

  template <typename Allocator>
  static Layout Allocate(const Allocator& allocator, size_t groups) {
    if (groups == 0) return {};
    Rebound<Allocator, Unit> units(allocator);
    void* block = units.allocate(Units(Bytes(groups)));
    // How an arena is paged is its owner's business.
    if constexpr (std::is_same_v<decltype(units), std::allocator<Unit>>) {
      AdviseHugePages(block, Bytes(groups));
    }
    Layout layout(block, groups, SlotsOffset(groups));
    layout.Reset(kOrdered);
    return layout;
  }

  template <typename Allocator>
  static void Free(const Allocator& allocator, const Layout& layout) {
    if (layout.slots == nullptr) return;
    Rebound<Allocator, Unit>(allocator).deallocate(
        reinterpret_cast<Unit*>(layout.groups),
        Units(Bytes(layout.group_count())));
  }
};

}  // namespace tickwell::table_internal
