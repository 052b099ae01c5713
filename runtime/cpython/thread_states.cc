#include "runtime/cpython/thread_states.h"

#include <atomic>

#include "runtime/cpython/frame_cursor.h"
#include "runtime/cpython/python_api.h"

namespace tickwell::cpython {
namespace {

// Bounds the search of lists that other threads are changing.
constexpr size_t kMaxStatesSearched = 1 << 14;

// By thread id: where its state was last seen. Without these, a look at every
// thread would take quadratic time.
constexpr size_t kHints = 4096;
constinit std::atomic<Address> hints[kHints];

// A state that is not yet, or no longer, in use may bear the id too.
bool RunsOn(const Memory& memory, Address thread, uint64_t thread_id) {
  return thread != 0 &&
         memory.Get(thread + memory.layout().thread_native_id) == thread_id &&
         FrameCursor(memory, thread).has_frames();
}

void RefreshHints(const Memory& memory, uint64_t wanted_id) {
  const Layout& layout = memory.layout();
  size_t steps = 0;
  for (Address interpreter = memory.Get(memory.interpreter().runtime.start +
                                        layout.runtime_interpreters);
       interpreter != 0 && ++steps < kMaxStatesSearched;
       interpreter = memory.Get(interpreter + layout.interpreter_next)) {
    for (Address thread = memory.Get(interpreter + layout.interpreter_threads);
         thread != 0 && ++steps < kMaxStatesSearched;
         thread = memory.Get(thread + kThreadNext)) {
      const uint64_t id = memory.Get(thread + layout.thread_native_id);
      hints[id % kHints].store(thread, std::memory_order_relaxed);
      if (RunsOn(memory, thread, wanted_id)) return;
    }
  }
}

Address HintedState(const Memory& memory, uint64_t thread_id) {
  const Address thread =
      hints[thread_id % kHints].load(std::memory_order_relaxed);
  return RunsOn(memory, thread, thread_id) ? thread : 0;
}

}  // namespace

Address FindThreadState(const Memory& memory, const tw_walk& walk) {
  if (walk.occasion != TW_WALK_BLOCKED_THREAD) {
    return reinterpret_cast<Address>(PyGILState_GetThisThreadState());
  }
  if (const Address known = HintedState(memory, walk.thread_id)) return known;
  RefreshHints(memory, walk.thread_id);
  return HintedState(memory, walk.thread_id);
}

bool HoldsGil(const Memory& memory, Address thread) {
  const Layout& layout = memory.layout();
  if (layout.thread_status == kAbsent) {
    return thread == memory.Get(memory.interpreter().runtime.start +
                                layout.runtime_gil_holder);
  }
  return memory.Get<uint32_t>(thread + layout.thread_status) & kThreadIsActive;
}

bool IsCollecting(const Memory& memory, Address thread) {
  return memory.Get<int32_t>(memory.Get(thread + kThreadInterpreter) +
                             memory.layout().interpreter_is_collecting) == 1;
}

}  // namespace tickwell::cpython
