#include "runtime/cpython/generated_code.h"

#include <algorithm>
#include <bitset>
#include <span>

namespace tickwell::cpython {
namespace {

// A trace and the code that enters it use less of the stack than this.
constexpr size_t kMostTraceStackBytes = 768;
constexpr uint32_t kFirstVersionWithJit = 13;

// Resumes at the caller whose stack pointer is `caller_sp`, if it is Python's.
bool ResumeAt(const Memory& memory, tw_walk* walk, size_t kept,
              Address caller_sp) {
  const tw_native_frame caller = {memory.Get(caller_sp - sizeof(Address)) - 1,
                                  caller_sp};
  if (!memory.interpreter().module.Contains(caller.address)) return false;
  // A frame pointer may have led there already, and would be lost.
  const std::span rest =
      std::span(walk->native, walk->native_count).subspan(kept);
  if (std::ranges::count(rest, caller_sp, &tw_native_frame::stack_address) == 0)
    tw_walk_resume_native(walk, kept, &caller);
  return true;
}

void LearnLoopFrame(Adapter& adapter, const tw_walk& walk, Address place) {
  // The leaf's frame may be half made.
  for (size_t i = 1; i + 1 < walk.native_count; ++i) {
    const Range frame = {walk.native[i].stack_address,
                         walk.native[i + 1].stack_address};
    if (!frame.Contains(place)) continue;
    adapter.loop_bytes_below = place - frame.start;
    adapter.loop_bytes_above = frame.end - place;
  }
}

}  // namespace

void PassGeneratedCode(Adapter& adapter, const Memory& memory,
                       FrameCursor calls, tw_walk* walk) {
  constexpr size_t kMostCalls = 1 << 16;
  const Range own = adapter.interpreter.module;
  const bool may_have_jit =
      memory.layout().minor_version >= kFirstVersionWithJit;
  std::bitset<2048> passed;
  bool has_generated_code = false;
  Call call = {};
  Address inner_place = 0;
  size_t steps = 0;
  for (size_t i = 0; i < std::min(walk->native_count, passed.size()); ++i) {
    const tw_native_frame frame = walk->native[i];
    if (own.Contains(frame.address) ||
        adapter::ModuleAround(walk, frame.address).end != 0)
      continue;
    has_generated_code = true;
    while (call.place <= frame.stack_address && ++steps < kMostCalls) {
      inner_place = call.place;
      if (!calls.Next(call)) call.place = ~Address{0};
    }
    const Address above = adapter.loop_bytes_above;
    if (i != 0 && inner_place >= walk->native[i - 1].stack_address) {
      // A trampoline calls the loop, and has one word and its return address.
      ResumeAt(memory, walk, i + 1, frame.stack_address + 2 * sizeof(Address));
      passed[i] = true;
    } else if (above != 0 &&
               call.place - frame.stack_address <
                   adapter.loop_bytes_below + kMostTraceStackBytes) {
      // The loop itself may need a frame pointer, so it is passed too.
      passed[i] = ResumeAt(memory, walk, i + 1, call.place + above);
    }
  }
  if (has_generated_code) {
    for (size_t i = 0; i < std::min(walk->native_count, passed.size()); ++i) {
      if (passed[i]) tw_walk_fold_native(walk, i, 1);
    }
  } else if (may_have_jit && adapter.loop_bytes_above == 0 &&
             calls.Next(call)) {
    LearnLoopFrame(adapter, *walk, call.place);
  }
}

}  // namespace tickwell::cpython
