// Recorder is what the C API talks to: the one owner of a process's VMs, events
// and profiles. A process that `tickwell record` only samples never makes one.
//
// Threads: any. Locks are taken in the order control, step, post, stream,
// thread table or sampled blocks, unwinder. A signal handler takes none.
// Failure: besides a Refusal, any call may throw std::bad_alloc.

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "profiler/record/collector.h"
#include "profiler/record/record_helper.h"
#include "profiler/record/refusal.h"
#include "profiler/record/run_plan.h"
#include "profiler/record/vm_roster.h"
#include "profiler/unwind/registers.h"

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
  // Until its file is complete.
  bool IsRunning(const Run& run);
  Profile Snapshot(Run& run);

  // Without a collector thread, Drain also does the rest of its work.
  void Drain();
  void DrainTicks();
  SIGNAL_SAFE bool CompleteFiles(int64_t timeout_ns);

  // End and restart the library's threads. Pauses nest.
  void Pause();
  OrRefusal<void> Resume();

  // Empty if there are too many.
  std::optional<uint32_t> DefineVmState(std::string_view name);
  // Gives it its id. Returns false if there are too many.
  bool AddVm(tw_vm& vm);
  // Has it list its code, if something is recording.
  void ListVm(tw_vm& vm);
  void RemoveVm(tw_vm& vm);
  void Post(Event event);
  // A stack that a runtime has walked itself.
  void PostTick(const CapturedTick& tick);
  // By a profile of the host's own, or by `tickwell record`.
  bool is_recorded() const;

  SampledHeap MakeHeap() { return allocations_.MakeHeap(); }
  // `caller` is where the thread's stack is walked from.
  void SampleAllocation(SampledHeap& heap, uintptr_t address, size_t bytes,
                        const unwind::Registers& caller);
  // `to` is zero for a free.
  void MoveBlock(uintptr_t from, uintptr_t to);
  // After a record that the calling thread has written to an open channel.
  void MakeRoom(const Channel& channel);

  // For a process that has joined a recording.
  void ListVms();
  void ServeRecord();
  void StopServingRecord();
  void PostToRecordOnly(const Event& event);
  // Sends on what the library's thread holds back.
  SIGNAL_SAFE void CatchUpForRecord(int64_t timeout_ns);

  // For lifecycle.cc.
  void AfterThreadExit(ThreadKey thread, bool has_said_anything);
  void LockForFork();
  void StartAfreshInChild();
  void UnlockAfterFork();

  // For a forked copy of a crashed process, which has one thread and whose
  // locks may be held for ever.
  CodeRegistry& RegistryInCrashedCopy();

 private:
  // AddVm without the undoing.
  bool AnnounceVm(tw_vm& vm);

  Recorder();

  OrRefusal<std::shared_ptr<Run>> MakeRun(const tw_profile_options& options,
                                          SaveWindow save);
  OrRefusal<std::shared_ptr<Run>> StartRun(const tw_profile_options& options,
                                           SaveWindow save);
  Status StartThread();
  std::optional<int64_t> Step(bool is_urgent);
  std::optional<int64_t> StepCollector(Collector::Request request);
  void StepNow();
  void StopAllAtExit();

  // These need the post lock.
  void PostWhileLocked(Event event);
  void PostOrCount(Event event);
  void TellVmsOfRecording();
  void PushToOwnRing(RecordKind kind, std::string_view bytes);
  bool PushToRecord(std::string_view event);
  void RepeatForRecord();

  std::mutex control_mutex_;  // Starting and stopping.
  std::mutex step_mutex_;
  std::mutex post_mutex_;  // Keeps events in one order in both channels.
  LibraryThreads threads_;
  OwnStream stream_{threads_.collector.bell()};
  AllocationSampler allocations_;
  Collector collector_{stream_, post_mutex_, allocations_, threads_};
  RecordHelper helper_{stream_, post_mutex_, threads_};

  // Under the post lock.
  VmStateNames vm_states_;
  VmRoster roster_{[this](Event event) { PostOrCount(std::move(event)); }};
  size_t starting_runs_ = 0;
  // Under the control lock.
  bool wants_thread_ = false;
  size_t pauses_ = 0;

  std::atomic<int64_t> next_step_ns_ = 0;
  std::atomic<bool> uses_thread_ = false;
  std::atomic<bool> wants_files_complete_ = false;
  std::atomic<bool> wants_all_stopped_ = false;
  std::atomic<bool> wants_pause_ = false;
  // Differs from getpid() in a child made by vfork or a raw clone.
  std::atomic<pid_t> pid_;
};

}  // namespace tickwell
