// VmRoster tells VMs whether anything is recording, and has them list their
// code when a recording starts.
//
// Threads: hold the Recorder's post lock, except where it says otherwise.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "profiler/record/stream/events.h"

struct tw_vm {
  std::atomic<uint32_t> is_recorded = 0;  // First, for tw_is_recording.
  tickwell::VmId id = tickwell::VmId::kNone;
  tw_vm_options options = {};
  std::atomic<size_t> stack_count = 0;
  // Under the post lock: the calls of `list` that are running in that process.
  size_t listers = 0;
  pid_t listers_pid = 0;
};

namespace tickwell {

class VmRoster {
 public:
  // Must not throw.
  using Post = std::function<void(Event)>;

  explicit VmRoster(Post post) : post_(std::move(post)) {}

  void Add(tw_vm& vm);
  // Lets go of `lock` while it waits for calls of the VM's `list`.
  void Remove(tw_vm& vm, std::unique_lock<std::mutex>& lock);

  bool is_recorded() const { return is_recorded_; }
  void SetRecorded(bool is_recorded);
  // Whether it is of a VM that would list it later.
  bool IsNeedless(const Event& event) const;

  // These let go of `lock` around each callback.
  void List(tw_vm& vm, std::unique_lock<std::mutex>& lock);
  void ListAll(std::unique_lock<std::mutex>& lock);

 private:
  Post post_;
  std::vector<tw_vm*> vms_;  // By id.
  bool is_recorded_ = false;
};

}  // namespace tickwell
