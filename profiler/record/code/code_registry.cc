#include "profiler/record/code/code_registry.h"

#include <fmt/core.h>

namespace tickwell {
namespace {

constexpr size_t kMaxDescribedFunctions = 1 << 15;

// An address that no object has, for repeating a function's identity.
uintptr_t StandInFor(SharedId id) {
  return id == SharedId::kNone
             ? 0
             : uintptr_t{1} << 63 | static_cast<uintptr_t>(id);
}

FunctionInfo InfoOf(const CodeEntry& entry) {
  return {entry.name_prefix, entry.name, entry.resource_name,
          entry.line,        entry.tag,  StandInFor(entry.shared_id),
          entry.column};
}

uint64_t LikenessOf(const FunctionInfo& function) {
  const std::hash<std::string> hash;
  return HashValues(hash(function.prefix), hash(function.name),
                    hash(function.resource),
                    uint64_t{function.line} << 32 | function.column);
}

}  // namespace

void CodeRegistry::Apply(VmId vm, CodeEvent event) {
  if (vm == VmId::kNone ||
      (!HasVm(vm) && !std::holds_alternative<AddVm>(event)))
    return;
  std::visit([&](auto& alternative) { ApplyOne(vm, alternative); }, event);
}

void CodeRegistry::AddModule(HostModule module) {
  if (modules_.contains(module.index)) return;
  permanent_modules_.reserve(permanent_modules_.size() + 1);
  const HostModule& added =
      modules_.try_emplace(module.index, std::move(module)).first->second;
  if (added.is_permanent) permanent_modules_.push_back(added.index);
  host_.OnModule(added);
}

void CodeRegistry::ForgetDefinitions() {
  for (size_t index = 0; index < vms_.size(); ++index) {
    if (vms_[index] == nullptr) continue;
    code_.RemoveAll(static_cast<VmId>(index), [](uintptr_t, size_t) {});
    *vms_[index] = {.describer = vms_[index]->describer};
  }
  MarkAllChanged();
  host_.AskForNotesAgain();
}

void CodeRegistry::Repeat(EventSink sink) const {
  const auto for_each_vm = [&](auto visit) {
    for (size_t index = 0; index < vms_.size(); ++index) {
      if (vms_[index] != nullptr) visit(static_cast<VmId>(index), *vms_[index]);
    }
  };
  for_each_vm([&](VmId id, const Vm& vm) {
    sink({id, CodeEvent(AddVm{vm.describer})});
    for (const auto& [function, definition] : vm.functions) {
      DefineFunction event = {function, InfoOf(*definition.entry)};
      if (definition.positions)
        event.function.positions = *definition.positions;
      sink({id, CodeEvent(std::move(event))});
    }
  });
  code_.ForEach([&](uintptr_t start, const Code& code) {
    AddCode event = {start,      code.length, InfoOf(*code.entry), code.tier,
                     code.lines, {},          code.columns};
    for (const InlinedCall& call : code.inlined) {
      event.inlined.push_back(
          {InfoOf(*call.entry), call.call_line, call.caller});
    }
    sink({code.vm, CodeEvent(std::move(event))});
  });
  for_each_vm([&](VmId id, const Vm& vm) {
    for (const auto& [address, object] : vm.objects) {
      sink({id, CodeEvent(MoveObject{StandInFor(object->id), address})});
    }
  });
}

void CodeRegistry::ApplyOne(VmId vm, const AddVm& event) {
  if (HasVm(vm)) ApplyOne(vm, RemoveVm{});
  if (Index(vm) >= vms_.size()) vms_.resize(Index(vm) + 1);
  vms_[Index(vm)] = std::make_unique<Vm>(Vm{event.describer});
}

void CodeRegistry::ApplyOne(VmId vm, const RemoveVm&) {
  ForgetAll(vm);  // The next VM gets the same number.
  vms_[Index(vm)] = nullptr;
}

void CodeRegistry::ApplyOne(VmId vm, const ForgetCode& event) {
  event.forgets_definitions ? ForgetAll(vm) : ForgetDescribed(VmOf(vm));
}

void CodeRegistry::ApplyOne(VmId vm, const SetListing& event) {
  VmOf(vm).is_listing = event.is_listing;
}

void CodeRegistry::ForgetAll(VmId vm_id) {
  code_.RemoveAll(vm_id, [this](uintptr_t start, size_t length) {
    host_.OnCodeOfDeadVm(start, length);
  });
  Vm& vm = VmOf(vm_id);
  ForgetDescribed(vm);
  MarkChanged(std::exchange(vm.functions, {}));
  vm.objects = {};
}

void CodeRegistry::ForgetDescribed(Vm& vm) {
  MarkChanged(std::exchange(vm.described, {}));
  MarkChanged(std::exchange(vm.described_earlier, {}));
  if (std::exchange(vm.has_dropped_any, false)) MarkAllChanged();
  if (vm.describer != Describer::kNone) host_.AskForNotesAgain();
}

void CodeRegistry::ApplyOne(VmId vm, AddCode& event) {
  auto code = std::make_shared<Code>();
  code->vm = vm;
  code->length = event.length;
  code->entry = Define(VmOf(vm), event.function).entry;
  code->tier = std::move(event.tier);
  code->lines = std::move(event.lines);
  code->columns = std::move(event.columns);
  for (AddCode::Inlined& call : event.inlined) {
    code->inlined.push_back(
        {Define(VmOf(vm), call.function).entry, call.call_line, call.caller});
  }
  code_.Add(event.start, std::move(code));
}

void CodeRegistry::ApplyOne(VmId vm, const MoveCode& event) {
  if (!code_.Move(vm, event.from, event.to))
    ReportUnknownCode(vm, "tw_code_move", event.from);
}

void CodeRegistry::ApplyOne(VmId vm, const RemoveCode& event) {
  if (!code_.Remove(vm, event.start))
    ReportUnknownCode(vm, "tw_code_remove", event.start);
}

void CodeRegistry::ReportUnknownCode(VmId vm, const char* call,
                                     uintptr_t start) {
  if (HasVm(vm) && VmOf(vm).is_listing) return;
  host_.OnMistake(
      fmt::format("{}: no code of this VM starts at {:#x}", call, start)
          .c_str());
}

void CodeRegistry::ApplyOne(VmId vm, DefineFunction& event) {
  Definition definition = Define(VmOf(vm), event.function);
  if (event.is_described) {
    KeepDescribed(VmOf(vm), event.id, std::move(definition));
  } else {
    VmOf(vm).functions[event.id] = std::move(definition);
    changed_at_[BucketOfId(event.id)] = ++epoch_;
  }
}

void CodeRegistry::ApplyOne(VmId vm_id, const RetireFunction& event) {
  Vm& vm = VmOf(vm_id);
  for (Functions* table :
       {&vm.functions, &vm.described, &vm.described_earlier}) {
    const auto found = table->find(event.id);
    if (found == table->end()) continue;
    if (found->second.object) found->second.object->may_be_freed = true;
    table->erase(found);
  }
  changed_at_[BucketOfId(event.id)] = ++epoch_;
}

void CodeRegistry::ApplyOne(VmId vm, const MoveObject& event) {
  if (event.from == event.to) return;
  auto& objects = VmOf(vm).objects;
  objects.erase(event.to);
  const auto found = objects.find(event.from);
  if (found == objects.end()) return;
  std::shared_ptr<Object> object = std::move(found->second);
  objects.erase(found);
  if (event.to != 0) objects[event.to] = std::move(object);
}

CodeRegistry::Definition CodeRegistry::Define(Vm& vm, FunctionInfo& function) {
  Definition definition;
  if (!function.positions.empty()) {
    definition.positions = std::make_shared<const std::vector<tw_position>>(
        std::move(function.positions));
  }
  if (function.object != 0) {
    const auto known = vm.objects.find(function.object);
    if (known != vm.objects.end() &&
        (!known->second->may_be_freed ||
         known->second->likeness == LikenessOf(function))) {
      definition.object = known->second;
    } else {
      definition.object = std::make_shared<Object>(
          Object{SharedId{++last_shared_id_}, LikenessOf(function)});
      vm.objects[function.object] = definition.object;
    }
    definition.object->may_be_freed = false;
  }
  definition.entry = entries_.Intern(
      function, definition.object ? definition.object->id : SharedId::kNone);
  return definition;
}

void CodeRegistry::MarkChanged(const Functions& functions) {
  if (functions.empty()) return;
  ++epoch_;
  for (const auto& row : functions) changed_at_[BucketOfId(row.first)] = epoch_;
}

void CodeRegistry::MarkChanged(uintptr_t start, size_t length) {
  if (length >> kPageBits >= kBuckets) return MarkAllChanged();
  ++epoch_;
  const uint64_t first = start >> kPageBits;
  const uint64_t pages = ((start % (1 << kPageBits) + length) >> kPageBits) + 1;
  for (uint64_t page = first; page < first + pages; ++page) {
    changed_at_[BucketOfAddress(page << kPageBits)] = epoch_;
  }
}

const CodeRegistry::Definition* CodeRegistry::Describe(
    VmId vm_id, uint64_t id, std::span<const std::byte> note) {
  Vm& vm = VmOf(vm_id);
  tw_function function = {.size = sizeof(function)};
  if (vm.describer == Describer::kNone ||
      !host_.Describe(vm_id, vm.describer, id, note, function)) {
    return nullptr;
  }
  std::optional<FunctionInfo> info = CopyFunction(&function);
  if (info) return KeepDescribed(vm, id, Define(vm, *info));
  host_.OnMistake(kBadDescription);
  return nullptr;
}

const CodeRegistry::Definition* CodeRegistry::KeepDescribed(
    Vm& vm, uint64_t id, Definition definition) {
  if (vm.described.size() == kMaxDescribedFunctions) {
    vm.has_dropped_any |= !vm.described_earlier.empty();
    vm.described_earlier = std::exchange(vm.described, {});
    host_.AskForNotesAgain();
  }
  return &(vm.described[id] = std::move(definition));
}

void CodeRegistry::ReadNotes(std::span<const std::byte> notes) {
  ForEachNote(notes,
              [&](const NoteHeader& header, std::span<const std::byte> note) {
                if (!HasVm(header.vm)) return;
                Vm& vm = VmOf(header.vm);
                if (vm.described.contains(header.id)) return;
                const auto earlier = vm.described_earlier.find(header.id);
                if (earlier != vm.described_earlier.end()) {
                  KeepDescribed(vm, header.id, earlier->second);
                } else {
                  Describe(header.vm, header.id, note);
                }
              });
}

const InternedEntry* CodeRegistry::FindFunction(VmId vm, uint64_t id) {
  const Definition* definition = FindDefinition(vm, id);
  return definition != nullptr ? definition->entry.get() : nullptr;
}

SourcePosition CodeRegistry::Locate(const RawFrame& frame) {
  const Definition* definition = FindDefinition(frame.vm, frame.value);
  if (definition == nullptr) return {};
  const InternedEntry* entry = definition->entry.get();
  if (definition->positions == nullptr) return {entry, frame.line};
  const tw_position* row =
      RowAt<tw_position>(*definition->positions, frame.line);
  if (row == nullptr) return {entry};
  return {entry, row->line, row->column};
}

const Code* CodeRegistry::FindCodeOf(VmId vm, uintptr_t start) const {
  const CodeMap::Hit hit = code_.Find(start);
  return hit.code != nullptr && hit.offset == 0 && (*hit.code)->vm == vm
             ? hit.code->get()
             : nullptr;
}

const CodeRegistry::Definition* CodeRegistry::FindDefinition(VmId vm_id,
                                                             uint64_t id) {
  if (vm_id == VmId::kNone) {
    const auto found = pinned_functions_.find(id);
    return found != pinned_functions_.end() ? &found->second : nullptr;
  }
  if (!HasVm(vm_id)) return nullptr;
  Vm& vm = VmOf(vm_id);
  for (const Functions* table :
       {&vm.functions, &vm.described, &vm.described_earlier}) {
    const auto found = table->find(id);
    if (found != table->end()) return &found->second;
  }
  return Describe(vm_id, id, {});
}

const HostModule* CodeRegistry::FindModule(unwind::CodeAddress code) const {
  const auto holding = [&](uint32_t index) -> const HostModule* {
    const auto found = modules_.find(index);
    if (found == modules_.end()) return nullptr;
    const unwind::AddressRange image = {found->second.start, found->second.end};
    return image.Contains(unwind::AddressOf(code)) ? &found->second : nullptr;
  };
  if (const uint64_t tag =
          static_cast<uint64_t>(code) >> unwind::kAddressBits) {
    return holding(tag - 1);
  }
  for (const uint32_t index : permanent_modules_) {
    if (const HostModule* module = holding(index)) return module;
  }
  return nullptr;
}

CodeMap::Hit CodeRegistry::FindCode(const RawFrame& frame) const {
  if (frame.kind == FrameKind::kPinnedCode) {
    return {&pinned_.find(frame.value)->second, frame.line};
  }
  return code_.Find(unwind::AddressOf(unwind::CodeAddress{frame.value}));
}

RawFrame CodeRegistry::Pin(const RawFrame& frame) {
  if (frame.is_script()) {
    const Definition* definition = FindDefinition(frame.vm, frame.value);
    ++last_pin_;
    if (definition != nullptr)
      pinned_functions_.try_emplace(last_pin_, Definition(*definition));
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
