// VmTable gives VMs their numbers, and holds their callbacks.
//
// Threads: one at a time.

#pragma once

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
    size_t index = 1;
    while (index < vms_.size() && vms_[index]) ++index;
    if (index > std::numeric_limits<uint16_t>::max()) return VmId::kNone;
    if (index >= vms_.size()) vms_.resize(index + 1);
    vms_[index] = options;
    return static_cast<VmId>(index);
  }

  void Remove(VmId vm) { vms_[Index(vm)].reset(); }

  // Null if there is no such VM. Valid until the next Add.
  const tw_vm_options* Find(VmId vm) const {
    return Index(vm) < vms_.size() && vms_[Index(vm)] ? &*vms_[Index(vm)]
                                                      : nullptr;
  }

  bool AnyIsDescribedByHost() const {
    for (const auto& vm : vms_) {
      if (vm && DescriberOf(*vm) == Describer::kHost) return true;
    }
    return false;
  }

 private:
  std::vector<std::optional<tw_vm_options>> vms_;
};

}  // namespace tickwell
