// CodeRegistry is all that a process has said about its code and functions.
// It turns a frame's address or id into CodeEntries or a module.
//
// Threads: one at a time. Events must be applied in order with the ticks.

#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <memory>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/code/code_map.h"
#include "profiler/record/code/entry_table.h"
#include "profiler/record/code/host_access.h"
#include "profiler/unwind/modules.h"

namespace tickwell {

using EventSink = absl::FunctionRef<void(const Event&)>;

class CodeRegistry {
 public:
  explicit CodeRegistry(HostAccess& host = HostAccess::None()) : host_(host) {}

  void Apply(VmId vm, CodeEvent event);
  void AddModule(HostModule module);
  // Has the VMs describe the functions that a tick brought notes for.
  void ReadNotes(std::span<const std::byte> notes);
  // Drops what lost events may have made untrue.
  void ForgetDefinitions();
  // Gives the events that would bring an empty registry to this state.
  void Repeat(EventSink sink) const;

  // Null if the VM cannot name the id.
  const InternedEntry* FindFunction(VmId vm, uint64_t id);
  // For a script frame, whose `line` may be a bytecode offset. It has no entry
  // likewise.
  SourcePosition Locate(const RawFrame& frame);
  // Null unless code of `vm` starts there.
  const Code* FindCodeOf(VmId vm, uintptr_t start) const;
  // As a mistake of `call`, unless the VM is still listing its code.
  void ReportUnknownCode(VmId vm, const char* call, uintptr_t start);
  // For a native or a pinned frame.
  CodeMap::Hit FindCode(const RawFrame& frame) const;
  // Null for code outside every module.
  const HostModule* FindModule(unwind::CodeAddress code) const;

  // Ties a frame to the code or function that it means now, however that is
  // moved, removed or retired, until the frame that is returned is unpinned.
  RawFrame Pin(const RawFrame& frame);
  void Unpin(const RawFrame& frame);

  // Grows whenever the meaning of any frame may have changed.
  uint64_t epoch() const { return epoch_; }
  // The last epoch in which that of this frame may have. Code that comes and
  // goes thus costs nothing to frames on other pages.
  uint64_t ChangedAt(const RawFrame& frame) const {
    return changed_at_[frame.is_script() ? BucketOfId(frame.value)
                                         : BucketOfAddress(frame.value)];
  }

  HostAccess& host() const { return host_; }
  const EntryTable& entries() const { return entries_; }

 private:
  // What is known of the function object at one address.
  struct Object {
    SharedId id = SharedId::kNone;
    uint64_t likeness = 0;  // A hash of its name and place.
    // An id that meant it has been retired, so another may have its address.
    bool may_be_freed = false;
  };
  struct Definition {
    EntryRef entry;
    // These may be null.
    std::shared_ptr<Object> object;
    std::shared_ptr<const std::vector<tw_position>> positions;
  };
  using Functions = Map<uint64_t, Definition, "functions by id">;

  struct Vm {
    Describer describer = Describer::kNone;
    Map<uintptr_t, std::shared_ptr<Object>, "function objects"> objects;
    Functions functions;
    // Nobody need retire these, so they are dropped a generation later.
    Functions described;
    Functions described_earlier;
    bool has_dropped_any = false;
    bool is_listing = false;
  };

  static constexpr int kBucketBits = 10;
  static constexpr size_t kBuckets = 1 << kBucketBits;
  static constexpr int kPageBits = 12;
  static size_t BucketOfAddress(uint64_t address) {
    return (address >> kPageBits ^ address >> (kPageBits + kBucketBits)) %
           kBuckets;
  }
  static size_t BucketOfId(uint64_t id) {
    return id * 0x9e3779b97f4a7c15 >> (64 - kBucketBits);
  }

  void ApplyOne(VmId vm, const AddVm& event);
  void ApplyOne(VmId vm, const RemoveVm& event);
  void ApplyOne(VmId vm, AddCode& event);
  void ApplyOne(VmId vm, const MoveCode& event);
  void ApplyOne(VmId vm, const RemoveCode& event);
  void ApplyOne(VmId vm, DefineFunction& event);
  void ApplyOne(VmId vm, const RetireFunction& event);
  void ApplyOne(VmId vm, const MoveObject& event);
  void ApplyOne(VmId vm, const ForgetCode& event);
  void ApplyOne(VmId vm, const SetListing& event);
  void ForgetDescribed(Vm& vm);
  void ForgetAll(VmId vm);
  void MarkChanged(const Functions& functions);

  void MarkChanged(uintptr_t start, size_t length);
  void MarkAllChanged() { changed_at_.fill(++epoch_); }
  bool HasVm(VmId vm) const {
    return Index(vm) < vms_.size() && vms_[Index(vm)];
  }
  Vm& VmOf(VmId vm) { return *vms_[Index(vm)]; }
  // Takes the positions out of `function`.
  Definition Define(Vm& vm, FunctionInfo& function);
  const Definition* FindDefinition(VmId vm, uint64_t id);
  const Definition* Describe(VmId vm, uint64_t id,
                             std::span<const std::byte> note);
  const Definition* KeepDescribed(Vm& vm, uint64_t id, Definition definition);

  HostAccess& host_;
  EntryTable entries_;  // Before the others, since they refer to it.
  CodeMap code_{
      [this](uintptr_t start, size_t length) { MarkChanged(start, length); }};
  std::vector<std::unique_ptr<Vm>> vms_;
  Map<uint32_t, HostModule, "host modules"> modules_;
  std::vector<uint32_t> permanent_modules_;
  Map<uint64_t, std::shared_ptr<const Code>, "pinned code"> pinned_;
  Functions pinned_functions_;  // They stand as the ids of VmId::kNone.
  uint64_t last_pin_ = 0;
  uint64_t last_shared_id_ = 0;
  uint64_t epoch_ = 1;
  std::array<uint64_t, kBuckets> changed_at_ = {};
};

}  // namespace tickwell
