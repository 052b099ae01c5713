// CodeRegistry is all that runtimes have said about their code and functions.
// It turns a frame's address or id into CodeEntries.
//
// Threads: one at a time. Events must be applied in order with the ticks.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/record/code_map.h"
#include "profiler/record/entry_table.h"
#include "profiler/record/tick.h"
#include "tickwell/tickwell.h"

namespace tickwell {

struct AddCode {
  struct Inlined {
    FunctionInfo function;
    uint32_t call_line;
    uint32_t caller;
  };
  uintptr_t start = 0;
  size_t length = 0;
  FunctionInfo function;
  std::string tier;
  std::vector<tw_line> lines;
  std::vector<Inlined> inlined;
};
struct MoveCode {
  uintptr_t from;
  uintptr_t to;
};
struct RemoveCode {
  uintptr_t start;
};
struct DefineFunction {
  uint64_t id;
  FunctionInfo function;
};
struct RetireFunction {
  uint64_t id;
};
struct MoveObject {
  uintptr_t from;
  uintptr_t to;  // Zero if it was freed.
};
using CodeEvent = std::variant<AddCode, MoveCode, RemoveCode, DefineFunction,
                               RetireFunction, MoveObject>;

// Empty if `function` is not a valid description.
std::optional<FunctionInfo> CopyFunction(const tw_function* function);

// Changes when handlers must forget which ids they have sent notes for.
SIGNAL_SAFE uint32_t NoteGeneration();

class CodeRegistry {
 public:
  // kNone if there are too many.
  VmId AddVm(const tw_vm_options& options);
  void RemoveVm(VmId vm);
  // Null if there is no such VM.
  const tw_vm_options* FindVm(VmId vm) const;

  void Apply(VmId vm, CodeEvent event);

  // Has the VMs describe the functions that a tick brought notes for.
  void ReadNotes(std::span<const std::byte> notes);

  // Null if the VM cannot name the id.
  const InternedEntry* FindFunction(VmId vm, uint64_t id);
  // For a native or a pinned frame.
  CodeMap::Hit FindCode(const RawFrame& frame) const;

  // Ties a frame to the code or function that it means now, however that is
  // moved, removed or retired, until the frame that is returned is unpinned.
  RawFrame Pin(const RawFrame& frame);
  void Unpin(const RawFrame& frame);

  // Changes whenever the meaning of a frame may have.
  uint32_t epoch() const { return epoch_; }
  const EntryTable& entries() const { return entries_; }

 private:
  using Functions = Map<uint64_t, EntryRef, "functions by id">;
  struct Vm {
    tw_vm_options options;
    Map<uintptr_t, SharedId, "function objects"> shared_ids;
    Functions functions;
    // Nobody retires these, so they are dropped a generation after their note.
    Functions noted;
    Functions noted_earlier;
  };

  void ApplyOne(VmId vm, AddCode& event);
  void ApplyOne(VmId vm, const MoveCode& event);
  void ApplyOne(VmId vm, const RemoveCode& event);
  void ApplyOne(VmId vm, const DefineFunction& event);
  void ApplyOne(VmId vm, const RetireFunction& event);
  void ApplyOne(VmId vm, const MoveObject& event);

  Vm& VmOf(VmId vm) { return *vms_[Index(vm)]; }
  EntryRef Intern(Vm& vm, const FunctionInfo& function);
  EntryRef Describe(Vm& vm, uint64_t id, std::span<const std::byte> note);
  void ReadNote(Vm& vm, uint64_t id, std::span<const std::byte> note);

  EntryTable entries_;  // First, since the others refer to it.
  CodeMap code_;
  std::vector<std::unique_ptr<Vm>> vms_;
  Map<uint64_t, std::shared_ptr<const Code>, "pinned code"> pinned_;
  Functions pinned_functions_;  // They stand as the ids of VmId::kNone.
  uint64_t last_pin_ = 0;
  uint64_t last_shared_id_ = 0;
  uint32_t epoch_ = 1;
};

}  // namespace tickwell
