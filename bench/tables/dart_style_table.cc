// A baseline in the manner of the Dart VM's table: one slot a probe, deleted
// slots marked, and a rebuild when used and deleted slots pass 71%.

#include <bit>
#include <utility>
#include <vector>

#include "bench/tables/workload.h"

namespace tickwell::bench {
namespace {

template <typename Key, typename Value, typename Hash = CommonHash,
          typename Equal = CommonEqual,
          typename Allocator = std::allocator<Key>>
class LinearTable {
  enum State : uint8_t { kUnused, kOccupied, kDeleted };
  struct Slot {
    Key first = {};
    Value second = {};
    State state = kUnused;
  };
  using Slots = std::vector<Slot, typename std::allocator_traits<
                                      Allocator>::template rebind_alloc<Slot>>;

 public:
  struct Iterator {
    const Slot& operator*() const { return *slot; }
    const Slot* operator->() const { return slot; }
    bool operator==(const Iterator& other) const { return slot == other.slot; }
    Iterator& operator++() {
      ++slot;
      return SkipFree();
    }
    Iterator& SkipFree() {
      while (slot != end && slot->state != kOccupied) ++slot;
      return *this;
    }
    const Slot* slot;
    const Slot* end;
  };

  Iterator begin() const { return At(0).SkipFree(); }
  Iterator end() const { return At(slots_.size()); }
  size_t size() const { return size_; }

  Iterator find(const Key& key) const {
    const size_t index = FindOrFree(key);
    return slots_[index].state == kOccupied ? At(index) : end();
  }

  void try_emplace(const Key& key, Value value) {
    if ((size_ + deleted_) * 100 >= slots_.size() * 71) Rebuild();
    Slot& slot = slots_[FindOrFree(key)];
    if (slot.state == kOccupied) return;
    deleted_ -= slot.state == kDeleted;
    ++size_;
    slot = {key, value, kOccupied};
  }

  void erase(const Key& key) {
    Slot& slot = slots_[FindOrFree(key)];
    if (slot.state != kOccupied) return;
    slot.state = kDeleted;
    --size_;
    ++deleted_;
  }

 private:
  Iterator At(size_t index) const {
    return {slots_.data() + index, slots_.data() + slots_.size()};
  }

  size_t FindOrFree(const Key& key) const {
    const size_t mask = slots_.size() - 1;
    size_t reusable = slots_.size();
    for (size_t index = Hash()(key) & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.state == kUnused) return reusable > mask ? index : reusable;
      if (slot.state == kOccupied && Equal()(key, slot.first)) return index;
      if (slot.state == kDeleted && reusable > mask) reusable = index;
    }
  }

  [[gnu::noinline]] void Rebuild() {
    Slots old = std::exchange(slots_, Slots(std::bit_ceil(2 * size_ + 8)));
    deleted_ = 0;
    for (Slot& slot : old) {
      if (slot.state != kOccupied) continue;
      Slot& fresh = slots_[FindOrFree(slot.first)];
      fresh = std::move(slot);
    }
  }

  Slots slots_ = Slots(8);
  size_t size_ = 0;
  size_t deleted_ = 0;
};

}  // namespace

Peer DartStyleTable() {
  return StandardShape<LinearTable>::Both("Dart-style linear");
}

}  // namespace tickwell::bench
