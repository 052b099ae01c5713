// Allocation through the user's allocator, with clean-up that also compiles
// under -fno-exceptions.

#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/huge_pages.h"
#include "tickwell/hashtable/internal/links.h"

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

// Allocates and frees the block of a table.
template <typename Slot, bool kOrdered>
struct Block {
  static constexpr size_t kAlignment = alignof(Slot) > 8 ? alignof(Slot) : 8;
  struct alignas(kAlignment) Unit {
    char bytes[kAlignment];
  };

  // NOLINTNEXTLINE(bugprone-sizeof-expression): a slot may well be a pointer.
  static constexpr twi_shape kShape = {sizeof(Slot), kAlignment,
                                       kOrdered ? sizeof(Link) : 0};

  [[gnu::always_inline]] static size_t Bytes(size_t capacity) {
    return twi_block_bytes(kShape, capacity);
  }

  // Null for a capacity of 0.
  template <typename Allocator>
  [[gnu::always_inline]] static void* Allocate(const Allocator& allocator,
                                               size_t capacity) {
    if (capacity == 0) return nullptr;
    Rebound<Allocator, Unit> units(allocator);
    void* block = units.allocate(Bytes(capacity) / kAlignment);
    // How an arena is paged is its owner's business.
    if constexpr (std::is_same_v<decltype(units), std::allocator<Unit>>) {
      twi_advise_huge_pages(block, Bytes(capacity));
    }
    return block;
  }

  template <typename Allocator>
  [[gnu::always_inline]] static void Free(const Allocator& allocator,
                                          const twi_state& state) {
    if (twi_form(&state) == TWI_NO_BLOCK) return;
    Rebound<Allocator, Unit>(allocator).deallocate(
        static_cast<Unit*>(twi_block_of(&state, kShape)),
        Bytes(twi_capacity(&state)) / kAlignment);
  }
};

}  // namespace tickwell::table_internal
