#include "runtime/cpython/outside.h"

#include <fmt/core.h>

#include "runtime/cpython/adapter.h"
#include "runtime/cpython/frame_cursor.h"
#include "runtime/cpython/thread_states.h"
#include "runtime/cpython/walker.h"

namespace tickwell::cpython {
namespace {

using adapter::Binary;
using adapter::OtherProcess;

uint64_t WordAt(OtherProcess& process, Address address) {
  uint64_t word = 0;
  process.Copy({address, address + sizeof(word)})
      .copy(reinterpret_cast<char*>(&word), sizeof(word));
  return word;
}

// A caller's value stack lies just below its callee's frame, and still holds
// the function that it called. Only the innermost calls change in the time of a
// walk. Returns zero, or else a digest of the first pair that is not so.
uint64_t FindDoubtfulCall(const Memory& memory, Address thread) {
  constexpr size_t kCallsChecked = 32;
  constexpr size_t kMostFrameWords = 256;
  FrameCursor cursor(memory, thread);
  Call callee = {};
  Call caller = {};
  for (size_t i = 0; i < kCallsChecked && cursor.Next(caller);
       ++i, callee = caller) {
    Address words[kMostFrameWords];
    const Address values = caller.frame + memory.layout().frame_values;
    const size_t bytes = callee.frame - values;
    if (i == 0 || callee.place != caller.place || bytes > sizeof(words) ||
        !memory.Copy(values, words, bytes))
      continue;
    const Address function =
        Untagged(memory.Get(callee.frame + memory.layout().frame_function));
    if (std::ranges::count(words, words + bytes / sizeof(Address), function,
                           Untagged) == 0) {
      return HashValues(caller.instruction, callee.code) << 8 | 1 << 7;
    }
  }
  return 0;
}

tw_walk_result WalkOtherThread(void* user, void* context, tw_walk* walk) {
  const auto& thread = *static_cast<const adapter::OtherThread*>(context);
  if (thread.is_running) {
    const Memory memory(static_cast<const Adapter*>(user)->interpreter, walk);
    const Address state = FindThreadState(memory, *walk);
    const uint64_t doubt = state != 0 ? FindDoubtfulCall(memory, state) : 0;
    // A property or a subscript is called so too. Unlike a tear, it stays.
    // The lowest bits count how often it has been seen in a row.
    constexpr uint64_t kSightings = 3;
    const uint64_t earlier = thread.hints.doubt - doubt;
    const uint64_t seen =
        earlier <= kSightings ? std::min(earlier + 1, kSightings) : 0;
    thread.hints.doubt = doubt + seen;
    if (doubt != 0 && seen < kSightings) return TW_WALK_NOT_NOW;
  }
  return WalkThread(user, nullptr, walk);
}

adapter::FoundRuntime Unreadable(uint64_t version, const char* reason) {
  return {fmt::format(
      "{} {} {}", kOnlyNativeFrames,
      version == 0 ? "before 3.11"
                   : fmt::format("{}.{}.{}", version >> 24,
                                 version >> 16 & 0xff, version >> 8 & 0xff),
      reason)};
}

}  // namespace

std::optional<adapter::FoundRuntime> FindFromOutside(OtherProcess& process,
                                                     const Binary& binary) {
  if (process.FindSymbol(binary, "PyEval_EvalCode").start == 0)
    return std::nullopt;
  const uint64_t version =
      WordAt(process, process.FindSymbol(binary, "Py_Version").start);
  const Range runtime = process.FindSymbol(binary, "_PyRuntime");
  PublishedWords words = {};
  process.Copy({runtime.start, runtime.start + sizeof(words)})
      .copy(reinterpret_cast<char*>(words.data()), sizeof(words));
  const std::optional<Layout> layout = LayoutOfRelease(version, words);
  if (!layout) return Unreadable(version, kUnknownRelease);
  const Address code_type = process.FindSymbol(binary, "PyCode_Type").start;
  if (runtime.start == 0 ||
      WordAt(process, code_type + layout->InObject(kTypeBasicSize)) !=
          layout->code_instructions) {
    return Unreadable(version, kUnusualBuild);
  }
  auto found = std::make_shared<Adapter>();
  found->interpreter = {.layout = *layout,
                        .module = binary.image,
                        .runtime = runtime,
                        .code_type = code_type,
                        .is_elsewhere = true};
  found->state_without_gil = process.DefineVmState("no GIL");
  return {{.walk = WalkOtherThread, .user = std::move(found)}};
}

}  // namespace tickwell::cpython
