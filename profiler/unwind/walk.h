// Walks a native stack from a signal handler.
//
// A walk takes no lock, allocates nothing, leaves errno alone and reads only
// through its SafeReader. It needs about 2 KB of stack in an optimised build.

#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/modules.h"
#include "profiler/unwind/registers.h"
#include "profiler/unwind/safe_reader.h"

namespace tickwell::unwind {

struct Frame {
  // A byte of the running instruction, or of the call.
  CodeAddress code;
  // The frame's locals lie from here up to the next frame's sp. It falls only
  // where the walk leaves an alternate signal stack or a fiber.
  uintptr_t sp;
};

enum class WalkEnd : uint8_t {
  kRoot,       // The first function of the thread or fiber.
  kTruncated,  // The buffer is full, and holds the leaf end.
  kGarbage,    // A rule led to unreadable memory or an impossible frame.
  kNoRule,     // No unwind information, and no frame pointer to follow.
};

struct WalkResult {
  size_t depth = 0;
  WalkEnd end = WalkEnd::kRoot;
};

// What one thread's earlier walks found at each height of its stack. It only
// saves time: one walk at a time may use it, for any thread.
struct WalkMemory {
  struct Slot {
    uintptr_t address = 0;
    // A plain Rule, decoded. The offsets are equal if fp is not saved.
    uint16_t cfa_offset = 0;
    uint16_t return_offset = 0;
    uint16_t fp_offset = 0;
    bool is_from_fp = false;
  };
  static constexpr size_t kSlots = 512;
  Slot slots[kSlots];
};

// Writes frames leaf first, from a handler's third argument.
SIGNAL_SAFE WalkResult Walk(const ucontext_t& context, SafeReader& reader,
                            WalkMemory& memory, std::span<Frame> frames);

// The same from these registers alone. An fp or lr of zero is unknown.
SIGNAL_SAFE WalkResult Walk(const Registers& registers, SafeReader& reader,
                            WalkMemory& memory, std::span<Frame> frames);

// For a thread in a system call, from what /proc/self/task/TID/syscall gives.
// Use a copying reader, and check afterwards that the thread has not moved.
// Where a function needs the unknown frame pointer, its frame is searched for
// the return address; the result is kept only if it leads to the root.
SIGNAL_SAFE WalkResult WalkBlocked(uintptr_t pc, uintptr_t sp,
                                   SafeReader& reader, WalkMemory& memory,
                                   std::span<Frame> frames);

}  // namespace tickwell::unwind
