// Recorder is the one recorder of a process, since a signal has one handler.
//
// Threads: any. Locks are taken in the order control, collector, thread table,
// event queue, sampled blocks, unwinder. A signal handler takes none.
// Failure: besides a Refusal, any call may throw std::bad_alloc.

#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "profiler/record/collector.h"
#include "profiler/record/refusal.h"
#include "tickwell/tickwell.h"

namespace tickwell {

class Recorder {
 public:
  // Never destroyed, so threads may use it while the process exits.
  static Recorder& Get();
  SIGNAL_SAFE static Recorder* GetIfUsed();

  // `save` is for windows.
  OrRefusal<std::shared_ptr<Run>> Start(const tw_profile_options& options,
                                        SaveWindow save = {});
  // From then on the run's fields no longer change.
  void Stop(Run& run);
  bool IsRunning(const Run& run);
  Profile Snapshot(Run& run);
  // Without a collector thread, Drain also does the rest of its work.
  void Drain();
  void DrainTicks();
  SIGNAL_SAFE bool CompleteFiles(int64_t timeout_ns);

  // Null if there are too many threads.
  ThreadState* RegisterThread();
  void NameThread(ThreadState& thread, std::string name);
  // Empty if there are too many.
  std::optional<uint32_t> DefineVmState(std::string_view name);

  VmId AddVm(const tw_vm_options& options);
  void RemoveVm(VmId vm);
  void Post(Event event);
  bool is_recording() const { return is_recording_; }

  SampledHeap MakeHeap() { return allocations_.MakeHeap(); }
  // `caller` is where the thread's stack is walked from.
  void SampleAllocation(SampledHeap& heap, uintptr_t address, size_t bytes,
                        const unwind::Registers& caller);
  // `to` is zero for a free.
  void MoveBlock(uintptr_t from, uintptr_t to);

  // For a forked copy of a crashed process, which has one thread and whose
  // locks may be held for ever.
  CodeRegistry& RegistryInCrashedCopy();

 private:
  Recorder();

  OrRefusal<std::shared_ptr<Run>> MakeRun(const tw_profile_options& options,
                                          SaveWindow save);
  static OrRefusal<Rotation> MakeRotation(const tw_profile_options& options,
                                          SaveWindow save);
  std::optional<int64_t> Step(bool is_urgent);
  void StepNow();
  void StopAllAtExit();
  void OnThreadExit(ThreadState& thread);
  void BeforeFork();
  void AfterFork(bool in_child);

  std::mutex control_mutex_;  // Starting and stopping.
  std::mutex mutex_;          // The collector, the registry and the VM states.
  CodeRegistry registry_;
  ThreadTable threads_;
  EventQueue events_;
  AllocationSampler allocations_;
  CollectorThread thread_;
  Collector collector_;
  VmStateNames vm_states_ = {"", "script", "GC", "compiler", "idle"};

  std::atomic<bool> is_recording_ = false;
  std::atomic<int64_t> next_step_ns_ = 0;
  std::atomic<bool> uses_thread_ = false;
  std::atomic<bool> wants_files_complete_ = false;
  std::atomic<bool> wants_all_stopped_ = false;
  // Differs from getpid() in a child made by vfork or a raw clone.
  std::atomic<pid_t> pid_;
  std::optional<pthread_key_t> exit_key_;
  sigset_t mask_before_fork_ = {};
};

}  // namespace tickwell
