// FrameResolver turns a tick's frames into rows of one profile's tables.
//
// A frame that was met lately costs one look at a cache, until the code or id
// that it stands for changes. Threads: one at a time.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"
#include "profiler/record/code/code_registry.h"
#include "profiler/record/stream/counters.h"
#include "profiler/record/stream/tick.h"
#include "profiler/unwind/modules.h"

namespace tickwell {

class FrameResolver {
 public:
  FrameResolver(CodeRegistry& registry, Profile& profile, Counts& counts)
      : registry_(registry), profile_(profile), counts_(counts) {}

  struct Resolved {
    FrameId frame = {};
    uint32_t inlined = 0;  // Where its list is in `inlined_`; 0 for none.
  };

  // Valid until the next call of Trim.
  [[gnu::always_inline]] Resolved Resolve(const RawFrame& frame) {
    Slot& slot = SlotOf(frame);
    if (slot.frame == frame && slot.epoch > registry_.ChangedAt(frame))
        [[likely]] {
      return slot.resolved;
    }
    return Refresh(frame, slot);
  }

  // The frame that ends the stack of such a wait.
  FrameId FrameOfWait(Wait wait);
  // Starts the load that Resolve would wait for.
  void Prefetch(const RawFrame& frame) { __builtin_prefetch(&SlotOf(frame)); }

  // The stack in which `caller` has called a frame, and what is inlined there.
  [[gnu::always_inline]] StackId Push(StackId caller, const Resolved& frame) {
    const StackId stack = profile_.stacks.Intern(caller, frame.frame);
    return frame.inlined == 0 ? stack : PushInlined(stack, frame);
  }

  // Fits the cache to the work, and bounds what stale answers leave behind.
  void Trim() {
    if (misses_ > cache_.size()) [[unlikely]]
      Refit();
  }
  size_t cache_bytes() const {
    return cache_.size() * sizeof(Slot) +
           code_cache_.size() * sizeof(CodeSlot) +
           inlined_.capacity() * sizeof(FrameId);
  }

  // From now on only Follow may be used with frames other than remarks, so that
  // the profile gains no stacks or functions.
  void Freeze() { is_frozen_ = true; }
  // The stack in which `caller` has called `frame`, if the profile has it.
  std::optional<StackId> Follow(StackId caller, const RawFrame& frame);

 private:
  struct Slot {
    RawFrame frame;
    uint64_t epoch;  // The first in which the answer may be stale; 0 if empty.
    Resolved resolved;
  };

  // All that a new address needs of code that was met lately, in place of a
  // search of the code map and a chain of its pointers.
  struct CodeSlot {
    uintptr_t start;
    uint64_t epoch;  // As in a Slot.
    const tw_line* lines;
    const uint32_t* columns;  // May be null.
    uint32_t length;
    uint32_t line_count;
    FunctionId function;
    StringId subcategory;
    Category category;
  };

  struct KnownModule {
    ModuleId id = ModuleId::kNone;
    ResourceId resource = ResourceId::kNone;
  };
  struct RawFrameTraits {
    static uint64_t Hash(const RawFrame& frame) {
      uint64_t rest = 0;
      __builtin_memcpy(&rest, &frame.line, sizeof(rest));
      return frame.value + rest * 0x9e3779b97f4a7c15;
    }
    static bool IsMatch(const RawFrame& a, const RawFrame& b) { return a == b; }
  };

  Slot& SlotOf(const RawFrame& frame) {
    return cache_[RawFrameTraits::Hash(frame) * 0x9e3779b97f4a7c15 >>
                  cache_shift_];
  }
  CodeSlot& CodeSlotOf(uintptr_t address) {
    constexpr int kStretchBits = 10;
    return code_cache_[(address >> kStretchBits) * 0x9e3779b97f4a7c15 >>
                       code_cache_shift_];
  }
  std::span<const FrameId> InlinedOf(const Resolved& frame) const {
    return {&inlined_[frame.inlined] + 1, Index(inlined_[frame.inlined])};
  }
  void Refit();
  std::optional<FrameId> ResolveInCachedCode(const RawFrame& frame);
  void CacheCode(const RawFrame& raw, const CodeMap::Hit& hit,
                 FrameId resolved);
  StackId PushInlined(StackId stack, const Resolved& frame);
  bool IsKnown(const RawFrame& frame);
  bool IsKnown(const InternedEntry& entry) const;
  Resolved Refresh(const RawFrame& frame, Slot& slot);
  FrameId ResolveScript(const RawFrame& frame, const SourcePosition& at);
  Resolved ResolveCode(const Code& code, size_t offset);
  FrameId ResolveNative(const RawFrame& raw);
  KnownModule KnowModule(const HostModule& module);
  FunctionId NativeFunction(const HostModule& module, uintptr_t start);
  FrameId ResolveRemark(Remark remark);
  FunctionId FunctionOf(const InternedEntry& entry);

  CodeRegistry& registry_;
  Profile& profile_;
  Counts& counts_;
  static constexpr int kFirstCacheBits = 7;
  // Each frame has one slot, and pushes out what was there.
  std::vector<Slot> cache_{size_t{1} << kFirstCacheBits};
  int cache_shift_ = 64 - kFirstCacheBits;
  size_t misses_ = 0;
  std::vector<CodeSlot> code_cache_{2};
  int code_cache_shift_ = 63;
  bool is_frozen_ = false;
  // Lists of frames, each after its length.
  std::vector<FrameId> inlined_ = {FrameId{0}};
  std::vector<SourcePosition> positions_;
  std::array<std::optional<FrameId>, Index(Wait::kAwait) + 1> wait_frames_;
  // These never go stale, which keeps a miss cheap.
  Map<RawFrame, FrameId, "native frames", RawFrameTraits> native_frames_;
  Map<uint32_t, KnownModule, "native modules"> modules_;
  Map<std::pair<uint32_t, uintptr_t>, FunctionId, "native functions">
      native_functions_;
  Map<uint64_t, FunctionId, "functions by entry"> functions_by_serial_;
  Map<std::pair<SharedId, CodeTag>, FunctionId, "functions by shared id">
      functions_by_shared_id_;
  Map<FunctionId, uint32_t, "functions that look alike"> next_ordinals_;
};

}  // namespace tickwell
