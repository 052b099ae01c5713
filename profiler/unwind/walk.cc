// A rule is looked for in four places, each slower than the last: the thread's
// WalkMemory, the shared RuleCache, the module's compiled page, and .eh_frame
// itself. WalkFast covers the first two for plain rules on a trusted stack, and
// Step covers everything, one frame at a time.

#include "profiler/unwind/walk.h"

#include <algorithm>
#include <optional>

#include "profiler/unwind/address_space.h"
#include "profiler/unwind/fast_walk.h"
#include "profiler/unwind/full_step.h"
#include "profiler/unwind/instructions.h"
#include "profiler/unwind/jit_ranges.h"
#include "profiler/unwind/lost_frame_pointer.h"
#include "profiler/unwind/module_rules.h"

namespace tickwell::unwind {
namespace {

// Empty while the walk goes on.
using Ending = std::optional<WalkEnd>;

class Walker {
 public:
  Walker(const Registers& registers, SafeReader& reader, WalkMemory& memory,
         std::span<Frame> frames)
      : reader_(reader),
        memory_(memory),
        frames_(frames),
        next_{AddressOf(CodeAddress{registers.pc}), registers.sp, registers.fp},
        lr_(registers.lr),
        anchor_fp_(registers.fp) {}

  void TakeOtherRegistersFrom(const ucontext_t& context) {
    anchor_context_ = reinterpret_cast<uintptr_t>(&context);
    anchor_is_ours_ = true;
  }
  void SearchForLostFramePointer() { may_search_ = true; }

  SIGNAL_SAFE WalkResult Run();

 private:
  bool IsInterruptedFrame() const { return depth_ - 1 == anchor_depth_; }

  SIGNAL_SAFE Ending StepFast();
  SIGNAL_SAFE Ending Step();
  SIGNAL_SAFE Rule FindRule(CodeAddress& code);
  SIGNAL_SAFE const LoadedModule* ModuleHolding(uintptr_t address);
  SIGNAL_SAFE Ending StepPlain(Rule rule);
  SIGNAL_SAFE Ending StepWithoutInformation();
  SIGNAL_SAFE Ending StepOverSignalFrame();
  SIGNAL_SAFE Ending StepComplex();
  SIGNAL_SAFE void LoadAnchor(RegisterSet& registers);
  SIGNAL_SAFE Ending ReturnTo(uintptr_t return_address, uintptr_t sp);
  SIGNAL_SAFE WalkResult Finish(WalkEnd end);

  SafeReader& reader_;
  WalkMemory& memory_;
  std::span<Frame> frames_;
  size_t depth_ = 0;

  Position next_;
  uintptr_t lr_;

  // The last frame that was interrupted, and where its registers are.
  size_t anchor_depth_ = 0;
  uintptr_t anchor_fp_;
  uintptr_t anchor_context_ = 0;
  bool anchor_is_ours_ = false;
  int replays_left_ = 4;

  // The unloadable library that this walk last checked.
  const LoadedModule* library_ = nullptr;
  size_t last_chained_depth_ = 0;  // Of a frame unwound by frame pointer alone.
  bool may_search_ = false;
  size_t depth_before_search_ = 0;
};

WalkResult Walker::Run() {
  while (depth_ < frames_.size()) {
    Ending end = Step();
    if (!end && depth_ != anchor_depth_) end = StepFast();
    if (end) return Finish(*end);
  }
  return {depth_, WalkEnd::kTruncated};
}

Ending Walker::StepFast() {
  if (const uintptr_t stack_end = reader_.TrustedRangeAt(next_.sp).end) {
    depth_ +=
        WalkFast(next_, stack_end, library_, memory_, frames_.subspan(depth_));
  }
  return ReturnTo(next_.address + 1, next_.sp);
}

Ending Walker::Step() {
  Frame& frame = frames_[depth_++];
  frame = {CodeAddress{next_.address}, next_.sp};
  Rule rule = FindRule(frame.code);
  if (rule.kind() == Rule::kNoInformation || rule.kind() == Rule::kNotCode) {
    const Rule jit_rule = FindJitRule(next_.address);
    if (jit_rule.kind() == Rule::kComplex) return StepWithoutInformation();
    if (jit_rule.kind() != Rule::kNoInformation) rule = jit_rule;
  }
  switch (rule.kind()) {
    case Rule::kFromSp:
    case Rule::kFromFp:
      return StepPlain(rule);
    case Rule::kRoot:
      return WalkEnd::kRoot;
    case Rule::kSignalFrame:
      return StepOverSignalFrame();
    case Rule::kComplex:
      return StepComplex();
    case Rule::kNotCode:
      if (IsInterruptedFrame()) return StepWithoutInformation();
      --depth_;
      return WalkEnd::kGarbage;
    default:
      return StepWithoutInformation();
  }
}

const LoadedModule* Walker::ModuleHolding(uintptr_t address) {
  if (library_ != nullptr && library_->text.Contains(address)) return library_;
  const LoadedModule* module = FindModule(address, reader_);
  if (module != nullptr && !module->is_permanent) library_ = module;
  return module;
}

Rule Walker::FindRule(CodeAddress& code) {
  RuleCache& cache =
      reader_.space() != nullptr ? *reader_.space()->rules : rule_cache;
  Rule rule = cache.Find(next_.address);
  if (rule.kind() != Rule::kUnknown) return rule;
  const LoadedModule* module = ModuleHolding(next_.address);
  if (module == nullptr) return Rule(Rule::kNoInformation);

  code = module->Tag(next_.address);
  const uint64_t key = CacheKey(*module, next_.address);
  rule = cache.Find(key);
  if (rule.kind() != Rule::kUnknown) return rule;
  rule = FindModuleRule(*module, next_.address, reader_);
  if (rule.kind() != Rule::kUnknown) {
    cache.Insert(key, rule, !IsInterruptedFrame());
  }
  return rule;
}

Ending Walker::StepPlain(Rule rule) {
  if (rule.kind() == Rule::kFromFp && next_.fp == 0 && may_search_) {
    may_search_ = false;
    depth_before_search_ = depth_;
    const LoadedModule* module = ModuleHolding(next_.address);
    if (module == nullptr || rule.fp_gap_bytes() != 8 ||
        rule.cfa_offset() != rule.return_offset() + 8) {
      return WalkEnd::kNoRule;
    }
    next_.fp = FindFramePointer(*module, next_.address, next_.sp, reader_);
  }

  const uintptr_t cfa =
      (rule.kind() == Rule::kFromFp ? next_.fp : next_.sp) + rule.cfa_offset();
  const uintptr_t return_slot = cfa - rule.return_offset();
  uintptr_t return_address = lr_;
  if (return_slot == cfa) {
    if (!IsInterruptedFrame() || lr_ == 0) return WalkEnd::kNoRule;
    if (cfa < next_.sp) return WalkEnd::kGarbage;
  } else if (cfa <= next_.sp || !reader_.Read(return_slot, &return_address)) {
    return WalkEnd::kGarbage;
  }
  if (rule.fp_gap_bytes() != 0 &&
      !reader_.Read(return_slot - rule.fp_gap_bytes(), &next_.fp)) {
    return WalkEnd::kGarbage;
  }
  return ReturnTo(return_address, cfa);
}

Ending Walker::StepWithoutInformation() {
  Rule rule = kFramePointerRule;
  if (IsInterruptedFrame()) {
    rule = GuessRuleAt(next_.address, reader_);
    // Go's leaves are so. A handler has no time for the search.
    if (reader_.space() != nullptr && rule == kFramePointerRule &&
        IsInFramelessLeaf(next_.address, next_.sp, reader_)) {
      rule = kEntryRule;
    }
  } else if (last_chained_depth_ != depth_ - 1 &&
             IsSignalTrampoline(next_.address + 1, reader_)) {
    // Asked only where a run of such frames starts: it costs a system call.
    return StepOverSignalFrame();
  }
  if (rule.kind() == Rule::kFromFp) {
    // A null frame pointer ends a chain, but otherwise is just a number.
    if (next_.fp == 0 && depth_ > 1 && last_chained_depth_ == depth_ - 1) {
      return WalkEnd::kRoot;
    }
    if (next_.fp < next_.sp || next_.fp % 8 != 0) return WalkEnd::kNoRule;
  }
  last_chained_depth_ = depth_;
  const Ending end = StepPlain(rule);
  // The frame pointer was only a guess, so a zero there proves no root.
  return end ? Ending(WalkEnd::kNoRule) : end;
}

Ending Walker::StepOverSignalFrame() {
  const uintptr_t context = next_.sp + kSignalContextOffset;
  // No call led here: the kernel planted the trampoline's first byte.
  if (!IsInterruptedFrame()) {
    CodeAddress& code = frames_[depth_ - 1].code;
    code = CodeAddress{static_cast<uint64_t>(code) + 1};
  }
  if (!reader_.Read(context + kContextPcOffset, &next_.address) ||
      !reader_.Read(context + ContextOffset(kSpRegister), &next_.sp) ||
      !reader_.Read(context + ContextOffset(kFpRegister), &next_.fp) ||
      !reader_.Read(context + ContextOffset(kReturnRegister), &lr_) ||
      next_.address >> kAddressBits != 0) {
    return WalkEnd::kGarbage;
  }
  if (!kHasLinkRegister) lr_ = 0;
  anchor_depth_ = depth_;
  anchor_context_ = context;
  anchor_is_ours_ = false;
  return {};
}

void Walker::LoadAnchor(RegisterSet& registers) {
  if (anchor_context_ == 0) {
    registers.Set(kSpRegister, frames_[0].sp);
    if (anchor_fp_ != 0) registers.Set(kFpRegister, anchor_fp_);
    if (lr_ != 0) registers.Set(kReturnRegister, lr_);
    return;
  }
  for (int number = 0; number < kRegisterCount; ++number) {
    const uintptr_t place = anchor_context_ + ContextOffset(number);
    uintptr_t value = 0;
    if (anchor_is_ours_) LoadUnchecked(place, &value);
    if (anchor_is_ours_ || reader_.Read(place, &value)) {
      registers.Set(number, value);
    }
  }
}

[[gnu::noinline]] Ending Walker::StepComplex() {
  RegisterSet registers;
  const auto step = [&](size_t depth) -> std::optional<uintptr_t> {
    const uintptr_t address = AddressOf(frames_[depth].code);
    const LoadedModule* module = ModuleHolding(address);
    if (module == nullptr) return {};
    return FullStep(*module, address, registers, reader_);
  };

  std::optional<uintptr_t> return_address;
  if (!IsInterruptedFrame()) {
    registers.Set(kSpRegister, next_.sp);
    registers.Set(kFpRegister, next_.fp);
    return_address = step(depth_ - 1);
  }
  if (!return_address && replays_left_-- > 0) {
    // The rule needs a register that plain rules do not follow. Go through the
    // frames again from the last one whose registers are all known.
    LoadAnchor(registers);
    for (size_t depth = anchor_depth_; depth < depth_; ++depth) {
      return_address = step(depth);
      if (!return_address) break;
    }
  }
  if (!return_address) return WalkEnd::kNoRule;
  // Such a rule may lead to another stack, but not nowhere.
  const uintptr_t sp = registers.Get(kSpRegister).value_or(0);
  if (sp == next_.sp && !IsInterruptedFrame()) return WalkEnd::kGarbage;
  next_.fp = registers.Get(kFpRegister).value_or(0);
  return ReturnTo(*return_address, sp);
}

Ending Walker::ReturnTo(uintptr_t return_address, uintptr_t sp) {
  // Fiber libraries end their stacks so.
  if (return_address == 0) return WalkEnd::kRoot;
  next_.address = StripReturnAddress(return_address) - 1;
  next_.sp = sp;
  if (!IsPossibleCode(next_.address)) return WalkEnd::kGarbage;
  return {};
}

WalkResult Walker::Finish(WalkEnd end) {
  if (end == WalkEnd::kRoot) return {depth_, end};
  if (depth_before_search_ != 0)
    return {depth_before_search_, WalkEnd::kNoRule};
  // What was taken for generated code may be no address at all.
  uint8_t byte;
  if (depth_ > anchor_depth_ + 1 &&
      !reader_.Read(AddressOf(frames_[depth_ - 1].code), &byte)) {
    return {depth_ - 1, WalkEnd::kGarbage};
  }
  return {depth_, end};
}

}  // namespace

WalkResult Walk(const ucontext_t& context, SafeReader& reader,
                WalkMemory& memory, std::span<Frame> frames) {
  Walker walker(RegistersOf(context), reader, memory, frames);
  walker.TakeOtherRegistersFrom(context);
  return walker.Run();
}

WalkResult Walk(const Registers& registers, SafeReader& reader,
                WalkMemory& memory, std::span<Frame> frames) {
  Walker walker(registers, reader, memory, frames);
  if (registers.fp == 0) walker.SearchForLostFramePointer();
  return walker.Run();
}

WalkResult WalkBlocked(uintptr_t pc, uintptr_t sp, SafeReader& reader,
                       WalkMemory& memory, std::span<Frame> frames) {
  // `pc` is already past the instruction that entered the kernel.
  Walker walker({.pc = pc - 1, .sp = sp}, reader, memory, frames);
  walker.SearchForLostFramePointer();
  return walker.Run();
}

}  // namespace tickwell::unwind
