#include "runtime/lua/allocations.h"

#include <cstdlib>
#include <memory>
#include <new>

#include "runtime/lua/adapter.h"
#include "runtime/lua/lua_api.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::lua {
namespace {

struct Tracker {
  lua_Alloc allocate;
  void* user;
  tw_heap* heap;
  const Globals* globals;
  bool ignores_closing;
};

[[gnu::noinline]] void* FreeWhileClosing(Tracker* tracker, void* block,
                                         size_t bytes) {
  const Tracker copy = *tracker;
  if (!copy.ignores_closing) tw_freed(copy.heap, block);
  const auto start = reinterpret_cast<Address>(block);
  // The block that holds the globals is the state's last.
  if (block != nullptr && Range{start, start + bytes}.Contains(
                              reinterpret_cast<Address>(copy.globals))) {
    tw_heap_destroy(copy.heap);
    delete tracker;
  }
  return copy.allocate(copy.user, block, bytes, 0);
}

// A resize counts as a free and an allocation.
[[gnu::noinline]] void* Resize(const Tracker* tracker, void* block,
                               size_t old_bytes, size_t bytes) {
  if (block != nullptr) tw_freed(tracker->heap, block);
  if (bytes == 0) return tracker->allocate(tracker->user, block, old_bytes, 0);
  void* resized = tracker->allocate(tracker->user, block, old_bytes, bytes);
  tw_allocated(tracker->heap, resized, bytes);
  return resized;
}

// The two common cases are kept short. Going straight to the C library, where
// that is all that the allocator would do, pays for the tracking.
template <bool kIsPlain>
void* TrackedAllocate(void* user, void* block, size_t old_bytes, size_t bytes) {
  auto* tracker = static_cast<Tracker*>(user);
  if (bytes == 0) {
    if (kIsPlain && block == nullptr) return nullptr;
    if ((tracker->globals->collector_stops & Globals::kStoppedForClosing) != 0)
        [[unlikely]] {
      return FreeWhileClosing(tracker, block, old_bytes);
    }
    if (!tw_may_be_sampled(tracker->heap, block)) [[likely]] {
      if (!kIsPlain)
        return tracker->allocate(tracker->user, block, old_bytes, 0);
      std::free(block);
      return nullptr;
    }
  } else if (block == nullptr && tw_skip_allocation(tracker->heap, bytes))
      [[likely]] {
    void* made =
        kIsPlain ? std::malloc(bytes)
                 : tracker->allocate(tracker->user, nullptr, old_bytes, bytes);
    // No tail call: `tickwell record` knows by this frame that it is counted.
    asm volatile("" : "+r"(made));
    return made;
  }
  return Resize(tracker, block, old_bytes, bytes);
}

}  // namespace

const char* TrackAllocations(lua_State* state, Tracking tracking) {
  void* user = nullptr;
  const lua_Alloc allocate = lua_getallocf(state, &user);
  if (allocate == TrackedAllocate<true> || allocate == TrackedAllocate<false>)
    return nullptr;
  if (user != nullptr && !tracking.may_hide_user_pointer) {
    return "this Lua has an allocator of the program's own; have the program "
           "call tw_lua_track_allocations";
  }
  tw::Heap heap = tw::CreateHeap();
  const Address globals = *reinterpret_cast<const Address*>(
      reinterpret_cast<Address>(state) + kLinkedDialect.state_globals);
  auto* tracker = heap == nullptr
                      ? nullptr
                      : new (std::nothrow)
                            Tracker{allocate, user, heap.get(),
                                    reinterpret_cast<const Globals*>(globals),
                                    tracking.ignores_closing};
  if (tracker == nullptr) return "out of memory";
  static_cast<void>(heap.release());
  const bool is_plain = reinterpret_cast<Address>(allocate) ==
                        Adapter::Get()->interpreter.plain_allocator;
  lua_setallocf(state,
                is_plain ? TrackedAllocate<true> : TrackedAllocate<false>,
                tracker);
  return nullptr;
}

}  // namespace tickwell::lua
