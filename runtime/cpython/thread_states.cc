#include "runtime/cpython/thread_states.h"

#include <algorithm>
#include <atomic>
#include <span>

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

struct WantedThread {
  uint64_t id;
  Range stack;  // Empty unless it has frames of the interpreter's.
};

// A state that is not yet, or no longer, in use may bear the id too. And one
// keeps its old id if its host forks without telling Python, as uWSGI does.
bool RunsOn(const Memory& memory, Address thread, const WantedThread& wanted) {
  if (thread == 0) return false;
  if (memory.Get(thread + memory.layout().thread_native_id) == wanted.id)
    return FrameCursor(memory, thread).has_frames();
  Call call;
  return wanted.stack.end != 0 && FrameCursor(memory, thread).Next(call) &&
         wanted.stack.Contains(call.place);
}

void RefreshHints(const Memory& memory, const WantedThread& wanted) {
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
      if (RunsOn(memory, thread, wanted))
        return hints[wanted.id % kHints].store(thread,
                                               std::memory_order_relaxed);
    }
  }
}

Address HintedState(const Memory& memory, const WantedThread& wanted) {
  const Address thread =
      hints[wanted.id % kHints].load(std::memory_order_relaxed);
  return RunsOn(memory, thread, wanted) ? thread : 0;
}

}  // namespace

Address FindThreadState(const Memory& memory, const tw_walk& walk) {
  if (walk.occasion != TW_WALK_BLOCKED_THREAD) {
    return reinterpret_cast<Address>(PyGILState_GetThisThreadState());
  }
  WantedThread wanted = {walk.thread_id};
  const std::span frames(walk.native, walk.native_count);
  if (std::ranges::any_of(frames, [&](const tw_native_frame& frame) {
        return memory.interpreter().module.Contains(frame.address);
      }))
    wanted.stack = {frames.front().stack_address, frames.back().stack_address};
  if (const Address known = HintedState(memory, wanted)) return known;
  RefreshHints(memory, wanted);
  return HintedState(memory, wanted);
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
