// A tick is one sample before it has names: addresses and ids only.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "profiler/base/signal_safe.h"
#include "profiler/model/ids.h"
#include "profiler/record/os/wait.h"

namespace tickwell {

enum class VmId : uint16_t { kNone = 0 };

enum class FrameKind : uint16_t {
  kNative,          // `value` is an unwind::CodeAddress.
  kFoldedNative,    // The same, in the interpreter's own code.
  kScript,          // `value` is a frame id of `vm`.
  kCompiledScript,  // The same, running as compiled code.
  kPinnedCode,      // See CodeRegistry::Pin.
  kRemark,          // `value` is a Remark.
};

// A frame that says something about the stack instead of naming a function.
enum class Remark : uint8_t {
  kTruncated,
  kIncomplete,
  kUnknown,
  kSystemTime,
  kInexact,
  // The rest are never among a captured tick's frames.
  kOverLimit,
  kCollectingGarbage,
  kCompiling,
  kUnseenHolder,
};

struct RawFrame {
  uint64_t value;
  uint32_t line;
  VmId vm;
  FrameKind kind;

  bool is_script() const {
    return kind == FrameKind::kScript || kind == FrameKind::kCompiledScript;
  }
  bool operator==(const RawFrame& other) const {
    return __builtin_memcmp(this, &other, sizeof(RawFrame)) == 0;
  }
};
static_assert(std::has_unique_object_representations_v<RawFrame>);

struct TickFrame {
  RawFrame raw;
  // Orders frames that come from different sources: a native frame's is where
  // it ends on the stack, and a script frame's lies inside its native caller.
  uintptr_t place;
};

inline constexpr uintptr_t kPlaceAtRoot = UINTPTR_MAX;

SIGNAL_SAFE inline TickFrame RemarkFrame(Remark remark, uintptr_t place) {
  return {{static_cast<uint64_t>(remark), 0, VmId::kNone, FrameKind::kRemark},
          place};
}

// Interleaves two lists of frames, all leaf first, for as long as `out` has
// room. Where places are equal, `inner` is nearer the leaf. Returns the count.
SIGNAL_SAFE inline size_t Interleave(std::span<const TickFrame> inner,
                                     std::span<const TickFrame> outer,
                                     std::span<TickFrame> out) {
  const size_t count = std::min(inner.size() + outer.size(), out.size());
  size_t i = 0;
  size_t o = 0;
  for (TickFrame& frame : out.first(count)) {
    const bool take_outer =
        i == inner.size() ||
        (o < outer.size() && outer[o].place < inner[i].place);
    frame = take_outer ? outer[o++] : inner[i++];
  }
  return count;
}

// Every kind of sample is a tick, and this says which. A new kind needs a value
// here, something in capture that writes it, and a case in Session::AddTick.
enum class TickSource : uint8_t {
  kClock,
  kManual,
  kAllocation,
  kBlocked,
  kStillBlocked,   // It has the frames of the thread's last kBlocked.
  kWaitingForCpu,  // It has no frames.
  kLockWait,
  kLockRelease,
  kLockHandOver,    // It has no frames, and goes to the lock's last release.
  kLockFoundFree,   // It has no frames, and no release was seen.
  kTaskSuspension,  // Not a sample: where a task waits from now on.
  kSafepoint,  // Not a sample: the frames that earlier ticks were waiting for.
  kTask,       // Replay makes these, so no stream has one.
};

// Over a month, and far from overflowing a sum.
inline constexpr int64_t kMaxTickWeightNs = int64_t{1} << 52;
// Of CLOCK_MONOTONIC: 36 years.
inline constexpr int64_t kLatestTimeNs = int64_t{1} << 60;

struct ThreadKey {
  // Marks the serial of a thread known only by a number that a runtime gave.
  static constexpr uint64_t kStrangerBit = uint64_t{1} << 63;

  uint64_t serial = 0;  // Never reused in a process, unlike the kernel's id.
  uint64_t tid = 0;
};

struct SampledBlock {
  // Each marks a serial that is the block's address. Others are never reused.
  static constexpr uint64_t kMallocBit = uint64_t{1} << 63;
  static constexpr uint64_t kMapBit = uint64_t{1} << 62;

  uint64_t serial = 0;
  uint64_t bytes = 0;
  uint64_t weight_bytes = 0;  // What it stands for.
};

struct TickHeader {
  int64_t time_ns = 0;  // CLOCK_MONOTONIC.
  int64_t weight_ns = 0;
  ThreadKey thread;
  // The stack whose safepoint this tick waits for, or comes from; else 0.
  uint64_t safepoint_stack = 0;
  SampledBlock block;    // For an allocation.
  uint64_t subject = 0;  // The address of a lock or a task.
  uint32_t frame_count = 0;
  uint32_t note_bytes = 0;
  uint32_t vm_state = 0;
  uint16_t label_owner_count = 0;
  TickSource source = TickSource::kClock;
  // A wait lasted for `weight_ns`, up to `time_ns`.
  Wait wait = Wait::kNone;
};

inline constexpr size_t kMaxNoteBytes = 4096;

// Followed by `size` bytes, padded to a multiple of 8.
struct NoteHeader {
  uint64_t id;
  uint32_t size;
  VmId vm;

  size_t total_bytes() const { return sizeof(NoteHeader) + (size + 7) / 8 * 8; }
};

// Something that can have labels. The kinds below these are VMs' numbers, for
// their coroutines.
struct LabelOwner {
  static constexpr uint64_t kThread = 1 << 16;
  static constexpr uint64_t kStack = kThread + 1;

  uint64_t kind;
  uint64_t id;
};

struct LabelView {
  std::string_view key;
  std::string_view value;
};

// Calls visit(header, bytes) for each note. Returns false if they are not
// whole.
template <typename Visit>
bool ForEachNote(std::span<const std::byte> notes, Visit visit) {
  while (!notes.empty()) {
    NoteHeader header;
    if (notes.size() < sizeof(header)) return false;
    std::memcpy(&header, notes.data(), sizeof(header));
    if (header.size > kMaxNoteBytes || header.total_bytes() > notes.size())
      return false;
    visit(header, notes.subspan(sizeof(header), header.size));
    notes = notes.subspan(header.total_bytes());
  }
  return true;
}

// A tick as it is written.
struct CapturedTick {
  TickHeader header;
  std::span<const TickFrame> frames;  // Leaf first.
  std::span<const std::byte> notes;
  std::span<const LabelOwner> label_owners;  // Innermost first.
};

// A tick as it is read.
struct Tick {
  TickHeader header;
  std::span<const RawFrame> frames;   // Leaf first.
  std::span<const uintptr_t> places;  // Empty without a safepoint_stack.
  std::span<const std::byte> notes;
  std::span<const LabelOwner> label_owners;
  std::span<const LabelView> labels;  // Looked up by the replayer.
};

}  // namespace tickwell
