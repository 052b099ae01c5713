// TargetCode knows another process's modules, and the runtimes in them.
//
// Threads: any. A walk takes a CodeView, and then holds no lock.
#pragma once

#include <map>
#include <mutex>

#include "profiler/process/descriptor.h"
#include "profiler/record/outside/mapped_module.h"
#include "profiler/record/outside/target_stream.h"
#include "profiler/unwind/address_space.h"

namespace tickwell {

struct CodeView {
  struct Runtime {
    VmId vm;
    adapter::FoundRuntime found;
    const MappedModule* module;
  };

  std::vector<MappedRegion> regions;
  std::vector<const unwind::LoadedModule*> modules;  // By address.
  std::vector<Runtime> runtimes;
  uint32_t runtimes_found = 0;  // Includes those that have been unloaded.
};

class TargetCode {
 public:
  // With `has_own_capture`, the process numbers its VMs and states itself, and
  // a runtime is looked for only once it has.
  TargetCode(pid_t pid, Descriptor memory, const TargetStream& stream,
             std::span<const adapter::RuntimeFinder> finders,
             bool has_own_capture);

  // The modules found here are numbered down to this. The process's own capture
  // counts up from 0.
  static constexpr uint32_t kLowestModuleIndex = (unwind::kMaxModules + 1) / 2;

  std::shared_ptr<const CodeView> view() const;

  // For a walk of `view`, which must outlive it.
  unwind::AddressSpace SpaceOf(const CodeView& view) const;

  // Reads the map again, unless that would take more than a small part of the
  // time. Returns whether it did.
  bool Refresh();
  // For changes that nothing tells of. Call it often. A process that is all
  // asleep maps nothing, so only a VM that has been noted makes that due.
  void RefreshIfDue(bool is_asleep);

  void NoteOwnVm(VmId vm, Describer describer);
  void NoteOwnVmState(uint32_t state, const std::string& name);

  bool Read(uintptr_t address, void* out, size_t size) const {
    return pread(memory_.get(), out, size, address) ==
           static_cast<ssize_t>(size);
  }

  // Whether the process has ended, or runs another program.
  bool is_gone() const;

 private:
  class Prober;

  // A runtime that may be in a module, and has not been found there yet.
  struct Search {
    const MappedModule* module;
    const adapter::RuntimeFinder* finder;
    int failures = 0;
    bool has_waited = false;  // For the loader to finish with the module.
  };

  void Rebuild();
  const MappedModule* ModuleAt(const MappedRegion& start,
                               unwind::SafeReader& reader);
  void FindRuntimes(CodeView& view, unwind::SafeReader& reader);

  const pid_t pid_;
  const Descriptor memory_;
  const TargetStream& stream_;
  const std::span<const adapter::RuntimeFinder> finders_;
  const bool has_own_capture_;
  const std::unique_ptr<unwind::RuleCache> rules_ =
      std::make_unique<unwind::RuleCache>();

  mutable std::mutex view_mutex_;
  std::shared_ptr<const CodeView> view_ = std::make_shared<CodeView>();

  std::mutex mutex_;                                    // For the rest.
  std::vector<std::unique_ptr<MappedModule>> modules_;  // Views point to them.
  std::vector<Search> searches_;
  std::map<Describer, VmId> vms_;
  std::map<std::string, uint32_t> vm_states_;
  int64_t earliest_refresh_ns_ = 0;
  int64_t refresh_gap_ns_ = 0;
  int64_t next_refresh_ns_ = 0;
  bool has_new_vm_ = false;
};

}  // namespace tickwell
