#include "profiler/record/tree/frame_resolver.h"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/model/naming.h"
#include "profiler/model/waits.h"

namespace tickwell {
namespace {

constexpr size_t kMaxCacheSlots = 1 << 15;
constexpr size_t kMaxCodeSlots = 1 << 13;
constexpr size_t kMaxInlinedFrames = 1 << 16;
constexpr size_t kMaxRememberedEntries = 1 << 16;

constexpr const char* kRemarkNames[] = {
    "[truncated]",         "[incomplete]", "[unknown]",
    "[system time]",       "[inexact]",    "[over limit]",
    kGarbageCollectorName, kCompilerName,  "[holder not seen]"};

// By Wait.
constexpr Category kWaitCategories[] = {Category::kOther,   Category::kRunnable,
                                        Category::kBlocked, Category::kBlocked,
                                        Category::kLock,    Category::kSleep,
                                        Category::kIo,      Category::kChild,
                                        Category::kGil,     Category::kAwait};

FunctionKind KindOf(CodeTag tag) {
  if (tag == CodeTag::kFunction) return FunctionKind::kScript;
  return tag == CodeTag::kBuiltin ? FunctionKind::kBuiltin
                                  : FunctionKind::kNative;
}

}  // namespace

void FrameResolver::Refit() {
  misses_ = 0;
  if (!is_frozen_ &&
      functions_by_serial_.size() >
          kMaxRememberedEntries + 2 * profile_.functions.size()) {
    functions_by_serial_.clear();
  }
  if (inlined_.size() > kMaxInlinedFrames) {
    inlined_.resize(1);
    std::ranges::fill(cache_, Slot{});
  }
  if (cache_.size() == kMaxCacheSlots || cache_.size() > profile_.frames.size())
    return;
  const std::vector<Slot> old =
      std::exchange(cache_, std::vector<Slot>(4 * cache_.size()));
  cache_shift_ -= 2;
  for (const Slot& slot : old) {
    if (slot.epoch != 0) SlotOf(slot.frame) = slot;
  }
}

std::optional<StackId> FrameResolver::Follow(StackId caller,
                                             const RawFrame& frame) {
  if (!IsKnown(frame)) return std::nullopt;
  const Resolved resolved = Resolve(frame);
  std::optional<StackId> stack = profile_.stacks.Find(caller, resolved.frame);
  for (const FrameId inlined : InlinedOf(resolved)) {
    if (stack) stack = profile_.stacks.Find(*stack, inlined);
  }
  return stack;
}

bool FrameResolver::IsKnown(const RawFrame& frame) {
  if (frame.kind == FrameKind::kRemark) return true;
  if (frame.is_script()) {
    const InternedEntry* entry = registry_.FindFunction(frame.vm, frame.value);
    return entry == nullptr || IsKnown(*entry);
  }
  const CodeMap::Hit hit = registry_.FindCode(frame);
  if (hit.code == nullptr) return native_frames_.contains(frame);
  (*hit.code)->PositionsAt(hit.offset, positions_);
  return std::all_of(
      positions_.begin(), positions_.end(),
      [&](const SourcePosition& at) { return IsKnown(*at.entry); });
}

bool FrameResolver::IsKnown(const InternedEntry& entry) const {
  return entry.shared_id == SharedId::kNone
             ? functions_by_serial_.contains(entry.serial)
             : functions_by_shared_id_.contains(
                   std::pair(entry.shared_id, entry.tag));
}

StackId FrameResolver::PushInlined(StackId stack, const Resolved& frame) {
  for (const FrameId inlined : InlinedOf(frame))
    stack = profile_.stacks.Intern(stack, inlined);
  return stack;
}

FrameResolver::Resolved FrameResolver::Refresh(const RawFrame& frame,
                                               Slot& slot) {
  ++misses_;
  Resolved resolved;
  if (frame.kind == FrameKind::kRemark) {
    resolved.frame = ResolveRemark(static_cast<Remark>(frame.value));
  } else if (frame.is_script()) {
    const SourcePosition at = registry_.Locate(frame);
    if (at.entry == nullptr) {  // Not kept, since a note may yet come.
      ++counts_[Count::kUnnamedFrames];
      return {ResolveRemark(Remark::kUnknown)};
    }
    resolved.frame = ResolveScript(frame, at);
  } else if (const std::optional<FrameId> known = ResolveInCachedCode(frame)) {
    resolved.frame = *known;
  } else if (const CodeMap::Hit hit = registry_.FindCode(frame); hit.code) {
    resolved = ResolveCode(**hit.code, hit.offset);
    CacheCode(frame, hit, resolved.frame);
  } else {
    resolved.frame = ResolveNative(frame);
  }
  slot = {frame, registry_.epoch() + 1, resolved};
  return resolved;
}

std::optional<FrameId> FrameResolver::ResolveInCachedCode(
    const RawFrame& frame) {
  const CodeSlot& code = CodeSlotOf(frame.value);
  // Any change to that code has marked all of its pages.
  if (frame.value - code.start >= code.length ||
      frame.kind == FrameKind::kPinnedCode ||
      code.epoch <= registry_.ChangedAt(frame)) {
    return std::nullopt;
  }
  const tw_line* row =
      RowAt<tw_line>({code.lines, code.line_count}, frame.value - code.start);
  if (row != nullptr && row->inlined != 0) return std::nullopt;
  const bool has_column = row != nullptr && code.columns != nullptr;
  return profile_.frames.Intern(
      {.function = code.function,
       .line = row != nullptr ? row->line : 0,
       .category = code.category,
       .column = has_column ? FrameColumn(code.columns[row - code.lines]) : 0,
       .subcategory = code.subcategory});
}

void FrameResolver::CacheCode(const RawFrame& raw, const CodeMap::Hit& hit,
                              FrameId resolved) {
  const Code& code = **hit.code;
  if (raw.kind == FrameKind::kPinnedCode ||
      (code.length | code.lines.size()) > UINT32_MAX)
    return;
  if (code_cache_.size() < std::min(kMaxCodeSlots, profile_.functions.size())) {
    code_cache_ = std::vector<CodeSlot>(4 * code_cache_.size());
    code_cache_shift_ -= 2;
  }
  const Frame& frame = profile_.frames[resolved];
  CodeSlotOf(raw.value) = {raw.value - hit.offset,
                           registry_.epoch() + 1,
                           code.lines.data(),
                           code.columns.empty() ? nullptr : code.columns.data(),
                           static_cast<uint32_t>(code.length),
                           static_cast<uint32_t>(code.lines.size()),
                           frame.function,
                           frame.subcategory,
                           frame.category};
}

FrameId FrameResolver::ResolveScript(const RawFrame& frame,
                                     const SourcePosition& at) {
  const Category category =
      frame.kind == FrameKind::kCompiledScript ? Category::kJit
      : at.entry->tag == CodeTag::kFunction    ? Category::kInterpreter
                                               : Category::kNative;
  return profile_.frames.Intern({.function = FunctionOf(*at.entry),
                                 .line = at.line,
                                 .category = category,
                                 .column = FrameColumn(at.column)});
}

FrameResolver::Resolved FrameResolver::ResolveCode(const Code& code,
                                                   size_t offset) {
  const bool interpreted = code.tier == "interpreter";
  Frame frame = {
      .category = interpreted ? Category::kInterpreter : Category::kJit,
      .subcategory = interpreted || code.tier.empty()
                         ? StringId::kEmpty
                         : profile_.strings.Intern(code.tier)};
  Resolved resolved;
  code.PositionsAt(offset, positions_);
  if (positions_.size() > 1) {
    resolved.inlined = inlined_.size();
    inlined_.push_back(FrameId{static_cast<uint32_t>(positions_.size() - 1)});
  }
  for (const SourcePosition& position : positions_) {
    frame.function = FunctionOf(*position.entry);
    frame.line = position.line;
    frame.column = FrameColumn(position.column);
    const FrameId id = profile_.frames.Intern(frame);
    if (frame.is_inlined) {
      inlined_.push_back(id);
    } else {
      resolved.frame = id;
    }
    frame.is_inlined = true;
  }
  return resolved;
}

FrameId FrameResolver::ResolveNative(const RawFrame& raw) {
  const auto known = native_frames_.find(raw);
  if (known != native_frames_.end()) return known->second;

  const unwind::CodeAddress code{raw.value};
  Frame frame = {.is_runtime_internal = raw.kind == FrameKind::kFoldedNative,
                 .address = unwind::AddressOf(code)};
  if (const HostModule* module = registry_.FindModule(code)) {
    const uintptr_t start = registry_.host().FunctionStart(raw.value);
    frame.function =
        NativeFunction(*module, start != 0 ? start : frame.address);
    frame.category = Category::kNative;
    frame.module = KnowModule(*module).id;
    frame.address -= module->bias;
    // What it wraps is the host's own call.
    frame.is_runtime_internal |= module->is_helper();
  } else {
    registry_.host().OnUnknownCode();
    frame.function =
        profile_.InternNativeFunction(fmt::format("{:#x}", frame.address), "");
  }
  const FrameId id = profile_.frames.Intern(frame);
  native_frames_.try_emplace(raw, id);
  return id;
}

FrameResolver::KnownModule FrameResolver::KnowModule(const HostModule& module) {
  KnownModule& known = modules_[module.index];
  if (known.id != ModuleId::kNone) return known;
  StringTable& strings = profile_.strings;
  known.resource = profile_.resources.Intern(
      {.name = strings.Intern(module.path.substr(module.path.rfind('/') + 1)),
       .is_library = true});
  known.id =
      profile_.modules.Intern({.path = strings.Intern(module.path),
                               .build_id = strings.Intern(module.build_id),
                               .needs_symbols = true});
  return known;
}

FunctionId FrameResolver::NativeFunction(const HostModule& module,
                                         uintptr_t start) {
  const std::pair key(module.index, start);
  const auto known = native_functions_.find(key);
  if (known != native_functions_.end()) return known->second;
  const ResourceId resource = KnowModule(module).resource;
  const std::string name = fmt::format(
      "{}+{:#x}", profile_.strings[profile_.resources[resource].name],
      start - module.bias);
  const FunctionId id = profile_.functions.Intern(
      {.name = profile_.strings.Intern(name), .resource = resource});
  return native_functions_[key] = id;
}

FrameId FrameResolver::ResolveRemark(Remark remark) {
  return profile_.frames.Intern(
      {.function = profile_.functions.Intern(
           {.name = profile_.strings.Intern(kRemarkNames[Index(remark)]),
            .kind = FunctionKind::kBuiltin}),
       .category = remark == Remark::kCollectingGarbage ? Category::kGc
                                                        : Category::kOther});
}

FrameId FrameResolver::FrameOfWait(Wait wait) {
  std::optional<FrameId>& known = wait_frames_[Index(wait)];
  if (!known) {
    known = InternWaitFrame(profile_, kWaitCategories[Index(wait)],
                            wait == Wait::kFutex ? kFutexWait : "");
  }
  return *known;
}

FunctionId FrameResolver::FunctionOf(const InternedEntry& entry) {
  const bool is_shared = entry.shared_id != SharedId::kNone;
  const std::pair identity(entry.shared_id, entry.tag);
  if (is_shared) {
    const auto known = functions_by_shared_id_.find(identity);
    if (known != functions_by_shared_id_.end()) return known->second;
  } else {
    const auto known = functions_by_serial_.find(entry.serial);
    if (known != functions_by_serial_.end()) return known->second;
  }

  Function function = {
      .name = profile_.strings.Intern(
          *entry.name_prefix == '\0'
              ? std::string_view(entry.name)
              : std::string_view(std::string(entry.name_prefix) + entry.name)),
      .kind = KindOf(entry.tag),
      .file = profile_.strings.Intern(entry.resource_name),
      .line = entry.line,
      .column = entry.column};
  function.resource = profile_.resources.Intern({.name = function.file});
  const FunctionId first = profile_.functions.Intern(function);
  if (!is_shared) return functions_by_serial_[entry.serial] = first;
  function.ordinal = next_ordinals_[first]++;
  return functions_by_shared_id_[identity] =
             profile_.functions.Intern(function);
}

}  // namespace tickwell
