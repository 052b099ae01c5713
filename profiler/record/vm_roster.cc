#include "profiler/record/vm_roster.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

namespace tickwell {

void VmRoster::Add(tw_vm& vm) {
  if (Index(vm.id) >= vms_.size()) vms_.resize(Index(vm.id) + 1);
  vms_[Index(vm.id)] = &vm;
  vm.is_recorded = is_recorded_;
}

void VmRoster::Remove(tw_vm& vm, std::unique_lock<std::mutex>& lock) {
  if (Index(vm.id) < vms_.size()) vms_[Index(vm.id)] = nullptr;
  // A forked child does not have the threads that were listing.
  while (vm.listers != 0 && vm.listers_pid == getpid()) {
    lock.unlock();
    usleep(100);
    lock.lock();
  }
}

void VmRoster::SetRecorded(bool is_recorded) {
  if (std::exchange(is_recorded_, is_recorded) == is_recorded) return;
  for (tw_vm* vm : vms_) {
    if (vm == nullptr) continue;
    vm->is_recorded = is_recorded;
    const bool lists = vm->options.list != nullptr;
    if (is_recorded && lists) post_({vm->id, CodeEvent(SetListing{true})});
    if (!is_recorded && (lists || vm->options.describe != nullptr)) {
      post_({vm->id, CodeEvent(ForgetCode{lists})});
    }
  }
}

bool VmRoster::IsNeedless(const Event& event) const {
  const tw_vm* vm =
      Index(event.vm) < vms_.size() ? vms_[Index(event.vm)] : nullptr;
  return !is_recorded_ && vm != nullptr && vm->options.list != nullptr;
}

void VmRoster::List(tw_vm& vm, std::unique_lock<std::mutex>& lock) {
  if (!is_recorded_ || vm.options.list == nullptr) return;
  const pid_t pid = getpid();
  if (std::exchange(vm.listers_pid, pid) != pid) vm.listers = 0;
  ++vm.listers;
  lock.unlock();
  const absl::Cleanup finisher = [&] {
    lock.lock();
    --vm.listers;
    post_({vm.id, CodeEvent(SetListing{false})});
  };
  vm.options.list(vm.options.user, &vm);
}

void VmRoster::ListAll(std::unique_lock<std::mutex>& lock) {
  // By index, since VMs may come while the lock is not held.
  for (size_t id = 0; id < vms_.size();
       ++id) {  // NOLINT(modernize-loop-convert)
    if (vms_[id] != nullptr) List(*vms_[id], lock);
  }
}

}  // namespace tickwell
