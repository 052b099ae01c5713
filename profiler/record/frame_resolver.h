// FrameResolver turns a tick's frames into rows of one profile's tables.
//
// Each distinct frame is looked up once per epoch of the registry, and costs
// one probe after that. Threads: one at a time.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"
#include "profiler/record/code_registry.h"
#include "profiler/record/counters.h"
#include "profiler/record/tick.h"
#include "profiler/unwind/modules.h"

namespace tickwell {

class FrameResolver {
 public:
  FrameResolver(CodeRegistry& registry, Profile& profile, Counts& counts)
      : registry_(registry), profile_(profile), counts_(counts) {}

  struct Resolved {
    uint32_t epoch = 0;  // Zero for an answer that is not to be kept.
    FrameId frame = {};
    uint32_t first_inlined = 0;
    uint32_t inlined_count = 0;
  };

  // Valid until the next call of Trim.
  [[gnu::always_inline]] Resolved Resolve(const RawFrame& frame) {
    const auto known = cache_.find(frame);
    if (known != cache_.end() && known->second.epoch == registry_.epoch())
        [[likely]] {
      return known->second;
    }
    return Refresh(frame);
  }

  // The stack in which `caller` has called a frame, and what is inlined there.
  [[gnu::always_inline]] StackId Push(StackId caller, const Resolved& frame) {
    const StackId stack = profile_.stacks.Intern(caller, frame.frame);
    return frame.inlined_count == 0 ? stack : PushInlined(stack, frame);
  }

  // Code that comes and goes leaves stale answers behind; this bounds them.
  void Trim();

  // From now on only Follow may be used with frames other than remarks, so that
  // the profile gains no stacks or functions.
  void Freeze();
  // The stack in which `caller` has called `frame`, if the profile has it.
  std::optional<StackId> Follow(StackId caller, const RawFrame& frame);

 private:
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

  StackId PushInlined(StackId stack, const Resolved& frame);
  bool IsKnown(const RawFrame& frame);
  bool IsKnown(const InternedEntry& entry) const;
  Resolved Refresh(const RawFrame& frame);
  Resolved ResolveScript(const RawFrame& frame);
  Resolved ResolveCode(const Code& code, size_t offset);
  FrameId ResolveNative(const RawFrame& raw);
  KnownModule KnowModule(const unwind::Module& module);
  FunctionId NativeFunction(const unwind::Module& module, uintptr_t start);
  FrameId ResolveRemark(Remark remark);
  FunctionId FunctionOf(const InternedEntry& entry);

  CodeRegistry& registry_;
  Profile& profile_;
  Counts& counts_;
  std::optional<size_t> frozen_cache_size_;
  Map<RawFrame, Resolved, "resolved frames", RawFrameTraits> cache_;
  std::vector<FrameId> inlined_;
  std::vector<SourcePosition> positions_;
  // These never go stale, which keeps a new epoch cheap.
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
