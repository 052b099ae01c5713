// A tick is one sample before it has names: addresses and ids only.

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "profiler/base/signal_safe.h"
#include "profiler/model/ids.h"
#include "profiler/record/code_map.h"

namespace tickwell {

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
  kBlocked,
  kWaitingForCpu,
  kUnknown,
  kOverLimit,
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

enum class TickSource : uint8_t {
  kClock,
  kManual,
  kAllocation,
  kSafepoint,  // Not a sample: the frames that earlier ticks were waiting for.
};

struct SampledBlock {
  uint64_t serial = 0;  // Never reused, unlike its address.
  uint64_t bytes = 0;
  uint64_t weight_bytes = 0;  // What it stands for.
};

struct TickHeader {
  int64_t time_ns = 0;  // CLOCK_MONOTONIC.
  int64_t weight_ns = 0;
  // The stack whose safepoint this tick waits for, or comes from; else 0.
  uint64_t safepoint_stack = 0;
  SampledBlock block;  // For an allocation.
  uint32_t frame_count = 0;
  uint32_t note_bytes = 0;
  uint32_t vm_state = 0;
  uint16_t label_owner_count = 0;
  TickSource source = TickSource::kClock;
};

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

struct Tick {
  TickHeader header;
  std::span<const TickFrame> frames;  // Leaf first.
  std::span<const std::byte> notes;
  std::span<const LabelOwner> label_owners;  // Innermost first.
  std::span<const LabelView> labels;         // Looked up by the dispatcher.
};

}  // namespace tickwell
