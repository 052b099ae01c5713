// VmTable gives VMs their numbers, and holds their callbacks.
//
// Threads: one at a time.

#pragma once

#include <atomic>
#include <limits>
#include <optional>
#include <vector>

#include "profiler/record/stream/events.h"

namespace tickwell {

inline Describer DescriberOf(const tw_vm_options& options) {
  if (options.describe == nullptr) return Describer::kNone;
  const auto named =
      static_cast<Describer>(options.flags >> preload::kDescriberShift);
  return named == Describer::kNone ? Describer::kHost : named;
}

class VmTable {
 public:
  // kNone if there are too many.
  VmId Add(const tw_vm_options& options) {
    if (free_.empty()) {
      if (vms_.size() > std::numeric_limits<uint16_t>::max())
        return VmId::kNone;
      // So that Remove never allocates.
      if (free_.capacity() < vms_.size()) free_.reserve(2 * vms_.size());
      vms_.emplace_back();
      free_.push_back(static_cast<VmId>(vms_.size() - 1));
    }
    const VmId vm = free_.back();
    free_.pop_back();
    vms_[Index(vm)] = options;
    described_by_host_ += DescriberOf(options) == Describer::kHost;
    if (DescriberOf(options) <= Describer::kHost) has_had_foreign_ = true;
    return vm;
  }

  void Remove(VmId vm) {
    described_by_host_ -= DescriberOf(*vms_[Index(vm)]) == Describer::kHost;
    vms_[Index(vm)].reset();
    free_.push_back(vm);
  }

  // Null if there is no such VM. Valid until the next Add.
  const tw_vm_options* Find(VmId vm) const {
    return Index(vm) < vms_.size() && vms_[Index(vm)] ? &*vms_[Index(vm)]
                                                      : nullptr;
  }

  bool AnyIsDescribedByHost() const { return described_by_host_ != 0; }
  // Whether there has been a VM whose stacks only this process can read.
  bool has_had_foreign() const { return has_had_foreign_; }

 private:
  std::vector<std::optional<tw_vm_options>> vms_{1};
  std::vector<VmId> free_;
  size_t described_by_host_ = 0;
  std::atomic<bool> has_had_foreign_ = false;
};

}  // namespace tickwell
