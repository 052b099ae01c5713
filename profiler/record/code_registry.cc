#include "profiler/record/code_registry.h"

#include <fmt/core.h>

#include <cstring>
#include <limits>

#include "profiler/record/counters.h"
#include "profiler/unwind/jit_rules.h"
#include "profiler/unwind/modules.h"

namespace tickwell {
namespace {

constexpr size_t kMaxNotedFunctions = 1 << 16;

constinit std::atomic<uint32_t> note_generation = 0;

}  // namespace

uint32_t NoteGeneration() {
  return note_generation.load(std::memory_order_relaxed);
}

std::optional<FunctionInfo> CopyFunction(const tw_function* function) {
  if (function == nullptr || function->size < sizeof(tw_function) ||
      function->name == nullptr || function->tag > TW_TAG_STUB) {
    return std::nullopt;
  }
  const auto text = [](const char* given) { return given ? given : ""; };
  return FunctionInfo{.prefix = text(function->prefix),
                      .name = function->name,
                      .resource = text(function->resource),
                      .line = function->line,
                      .tag = static_cast<CodeTag>(function->tag),
                      .object = function->object};
}

VmId CodeRegistry::AddVm(const tw_vm_options& options) {
  size_t index = 1;
  while (index < vms_.size() && vms_[index] != nullptr) ++index;
  if (index > std::numeric_limits<uint16_t>::max()) return VmId::kNone;
  if (index >= vms_.size()) vms_.resize(index + 1);
  vms_[index] = std::make_unique<Vm>();
  vms_[index]->options = options;
  return static_cast<VmId>(index);
}

void CodeRegistry::RemoveVm(VmId vm) {
  code_.RemoveAll(vm, [](uintptr_t start, size_t length) {
    unwind::RemoveJitRules({start, start + length});
  });
  vms_[Index(vm)] = nullptr;
  ++epoch_;
  ++note_generation;  // The next VM gets the same number.
}

const tw_vm_options* CodeRegistry::FindVm(VmId vm) const {
  if (Index(vm) >= vms_.size() || vms_[Index(vm)] == nullptr) return nullptr;
  return &vms_[Index(vm)]->options;
}

void CodeRegistry::Apply(VmId vm, CodeEvent event) {
  if (FindVm(vm) == nullptr) return;
  std::visit([&](auto& alternative) { ApplyOne(vm, alternative); }, event);
}

void CodeRegistry::ApplyOne(VmId vm, AddCode& event) {
  auto code = std::make_shared<Code>();
  code->vm = vm;
  code->length = event.length;
  code->entry = Intern(VmOf(vm), event.function);
  code->tier = std::move(event.tier);
  code->lines = std::move(event.lines);
  for (const AddCode::Inlined& call : event.inlined) {
    code->inlined.push_back(
        {Intern(VmOf(vm), call.function), call.call_line, call.caller});
  }
  code_.Add(event.start, std::move(code));
  ++epoch_;
}

void CodeRegistry::ApplyOne(VmId vm, const MoveCode& event) {
  ++epoch_;
  if (code_.Move(vm, event.from, event.to)) return;
  ReportMistake(fmt::format("tw_code_move: no code of this VM starts at {:#x}",
                            event.from)
                    .c_str());
}

void CodeRegistry::ApplyOne(VmId vm, const RemoveCode& event) {
  ++epoch_;
  if (code_.Remove(vm, event.start)) return;
  ReportMistake(
      fmt::format("tw_code_remove: no code of this VM starts at {:#x}",
                  event.start)
          .c_str());
}

void CodeRegistry::ApplyOne(VmId vm, const DefineFunction& event) {
  EntryRef entry = Intern(VmOf(vm), event.function);
  VmOf(vm).functions[event.id] = std::move(entry);
  ++epoch_;
}

void CodeRegistry::ApplyOne(VmId vm, const RetireFunction& event) {
  if (VmOf(vm).functions.erase(event.id) != 0) ++epoch_;
}

void CodeRegistry::ApplyOne(VmId vm, const MoveObject& event) {
  if (event.from == event.to) return;
  auto& shared_ids = VmOf(vm).shared_ids;
  shared_ids.erase(event.to);
  const auto found = shared_ids.find(event.from);
  if (found == shared_ids.end()) return;
  const SharedId id = found->second;
  shared_ids.erase(found);
  if (event.to != 0) shared_ids[event.to] = id;
}

EntryRef CodeRegistry::Intern(Vm& vm, const FunctionInfo& function) {
  if (function.object == 0) return entries_.Intern(function, SharedId::kNone);
  SharedId& id = vm.shared_ids[function.object];
  if (id == SharedId::kNone) id = SharedId{++last_shared_id_};
  return entries_.Intern(function, id);
}

EntryRef CodeRegistry::Describe(Vm& vm, uint64_t id,
                                std::span<const std::byte> note) {
  tw_function function = {.size = sizeof(function)};
  if (vm.options.describe == nullptr ||
      vm.options.describe(vm.options.user, id, note.data(), note.size(),
                          &function) == 0) {
    return nullptr;
  }
  const std::optional<FunctionInfo> info = CopyFunction(&function);
  if (info) return Intern(vm, *info);
  ReportMistake("describe: the function has no name, or an unknown tag");
  return nullptr;
}

void CodeRegistry::ReadNotes(std::span<const std::byte> notes) {
  while (!notes.empty()) {
    NoteHeader header;
    std::memcpy(&header, notes.data(), sizeof(header));
    if (FindVm(header.vm) != nullptr) {
      ReadNote(VmOf(header.vm), header.id,
               notes.subspan(sizeof(header), header.size));
    }
    notes = notes.subspan(header.total_bytes());
  }
}

void CodeRegistry::ReadNote(Vm& vm, uint64_t id,
                            std::span<const std::byte> note) {
  if (vm.noted.contains(id)) return;
  const auto earlier = vm.noted_earlier.find(id);
  EntryRef entry = earlier != vm.noted_earlier.end() ? earlier->second
                                                     : Describe(vm, id, note);
  if (entry == nullptr) return;
  if (vm.noted.size() == kMaxNotedFunctions) {
    vm.noted_earlier = std::exchange(vm.noted, {});
    ++note_generation;
  }
  vm.noted.try_emplace(id, std::move(entry));
}

const InternedEntry* CodeRegistry::FindFunction(VmId vm_id, uint64_t id) {
  if (vm_id == VmId::kNone) {
    const auto found = pinned_functions_.find(id);
    return found != pinned_functions_.end() ? found->second.get() : nullptr;
  }
  if (FindVm(vm_id) == nullptr) return nullptr;
  Vm& vm = VmOf(vm_id);
  for (const Functions* table : {&vm.functions, &vm.noted, &vm.noted_earlier}) {
    const auto found = table->find(id);
    if (found != table->end()) return found->second.get();
  }
  EntryRef entry = Describe(vm, id, {});
  if (entry == nullptr) return nullptr;
  return vm.functions.try_emplace(id, std::move(entry)).first->second.get();
}

CodeMap::Hit CodeRegistry::FindCode(const RawFrame& frame) const {
  if (frame.kind == FrameKind::kPinnedCode) {
    return {&pinned_.find(frame.value)->second, frame.line};
  }
  return code_.Find(unwind::AddressOf(unwind::CodeAddress{frame.value}));
}

RawFrame CodeRegistry::Pin(const RawFrame& frame) {
  if (frame.is_script()) {
    const InternedEntry* entry = FindFunction(frame.vm, frame.value);
    ++last_pin_;
    if (entry != nullptr)
      pinned_functions_.try_emplace(last_pin_, entry->shared_from_this());
    return {last_pin_, frame.line, VmId::kNone, frame.kind};
  }
  if (frame.kind != FrameKind::kNative) return frame;
  const CodeMap::Hit hit = FindCode(frame);
  if (hit.code == nullptr) return frame;
  pinned_.try_emplace(++last_pin_, *hit.code);
  return {last_pin_, static_cast<uint32_t>(hit.offset), VmId::kNone,
          FrameKind::kPinnedCode};
}

void CodeRegistry::Unpin(const RawFrame& frame) {
  if (frame.kind == FrameKind::kPinnedCode) pinned_.erase(frame.value);
  if (frame.is_script() && frame.vm == VmId::kNone) {
    pinned_functions_.erase(frame.value);
  }
}

}  // namespace tickwell
