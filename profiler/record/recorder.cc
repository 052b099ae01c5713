#include "profiler/record/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "profiler/record/library_scope.h"
#include "profiler/record/roaming_walkers.h"
#include "profiler/record/run_plan.h"
#include "profiler/record/sampler.h"
#include "profiler/record/signal_handler.h"
#include "profiler/record/toggle_signal.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell {
namespace {

constexpr size_t kMaxVmStates = 255;
constexpr size_t kEventsBeforeWaking = 1 << 12;
// Past this, a runtime that outruns the collector does the work itself.
constexpr size_t kEventsBeforeHelping = 1 << 16;
// exit() may come from a signal handler that interrupted one of our calls.
constexpr int64_t kExitPatienceNs = 3 * kSecondNs;

constinit std::atomic<Recorder*> the_recorder = nullptr;

}  // namespace

Recorder& Recorder::Get() {
  static Recorder* const recorder = new Recorder;
  return *recorder;
}

Recorder* Recorder::GetIfUsed() { return the_recorder; }

Recorder::Recorder()
    : collector_(registry_, threads_, events_, allocations_, thread_),
      pid_(getpid()) {
  UsingMimalloc();  // Takes the loader's lock, which the collector must not.
  the_recorder = this;
  pthread_key_t key;
  if (pthread_key_create(&key, [](void* thread) {
        Get().OnThreadExit(*static_cast<ThreadState*>(thread));
      }) == 0) {
    exit_key_ = key;
  }
  pthread_atfork([] { Get().BeforeFork(); }, [] { Get().AfterFork(false); },
                 [] { Get().AfterFork(true); });
  std::atexit([] { Get().StopAllAtExit(); });
}

OrRefusal<std::shared_ptr<Run>> Recorder::Start(
    const tw_profile_options& options, SaveWindow save) {
  RegisterThread();
  const std::lock_guard control(control_mutex_);
  std::unique_lock lock(mutex_);
  OrRefusal<std::shared_ptr<Run>> run = MakeRun(options, std::move(save));
  if (!run) return run;

  collector_.Drain();  // Earlier counts belong to earlier profiles.
  const bool is_first = collector_.runs().empty();
  collector_.Add(*run);
  if (is_first) {
    thread_.Join();
    wants_all_stopped_ = false;
    uses_thread_ = (options.flags & TW_PROFILE_NO_THREAD) == 0;
    const Status started =
        uses_thread_ ? thread_.Start([this](bool woken) { return Step(woken); })
                     : Status();
    if (!started) {
      collector_.AbandonRuns();
      return Refuse(TW_UNAVAILABLE, "{}", started.error().message);
    }
  }
  is_recording_ = true;
  lock.unlock();
  StepNow();
  return run;
}

OrRefusal<std::shared_ptr<Run>> Recorder::MakeRun(
    const tw_profile_options& options, SaveWindow save) {
  OrRefusal<RunPlan> plan = PlanRun(options, collector_.runs());
  TW_RETURN_IF_ERROR(plan);
  if (!collector_.runs().empty() &&
      uses_thread_ == ((options.flags & TW_PROFILE_NO_THREAD) != 0)) {
    return Refuse(TW_CONFLICT,
                  "a running profile has chosen otherwise about "
                  "TW_PROFILE_NO_THREAD");
  }
  auto run = std::make_shared<Run>();
  std::optional<LiveFile> file;
  if (HasWindows(options)) {
    if (save) plan->session.keep_samples = true;
    OrRefusal<Rotation> rotation = MakeRotation(options, std::move(save));
    TW_RETURN_IF_ERROR(rotation);
    run->rotation = std::move(*rotation);
  } else if (options.path != nullptr) {
    Result<LiveFile> created = LiveFile::Create(
        options.path, (options.flags & TW_PROFILE_APPEND) != 0);
    if (!created) return Refuse(TW_IO_ERROR, "{}", created.error().message);
    file = std::move(*created);
  }
  if (plan->sampling.engine) {
    const Status handled = InstallTickHandler(plan->sampling.signal);
    if (!handled) return Refuse(TW_UNAVAILABLE, "{}", handled.error().message);
  }
  run->sampling = plan->sampling;
  if (options.duration_ms != 0) {
    run->deadline_ns = NowNs() + options.duration_ms * kMillisecondNs;
  }
  run->session = std::make_unique<Session>(
      std::move(plan->session), std::move(file), registry_, vm_states_);
  return run;
}

OrRefusal<Rotation> Recorder::MakeRotation(const tw_profile_options& options,
                                           SaveWindow save) {
  Result<WindowFiles> files = WindowFiles::Create(options.path, options.keep);
  if (!files) return Refuse(TW_IO_ERROR, "{}", files.error().message);
  if (options.toggle_signal != 0) {
    const Status handled = InstallToggleHandler(options.toggle_signal);
    if (!handled) return Refuse(TW_CONFLICT, "{}", handled.error().message);
  }
  return Rotation(std::move(*files), std::move(save),
                  options.rotate_ms * kMillisecondNs, options.toggle_signal);
}

void Recorder::Stop(Run& run) {
  const std::lock_guard control(control_mutex_);
  {
    const std::lock_guard lock(mutex_);
    run.deadline_ns = 0;
  }
  if (IsRunning(run)) StepNow();
  if (!is_recording_) thread_.Join();
}

bool Recorder::IsRunning(const Run& run) {
  const std::lock_guard lock(mutex_);
  return run.session != nullptr;
}

Profile Recorder::Snapshot(Run& run) {
  const std::lock_guard lock(mutex_);
  return collector_.Snapshot(run);
}

void Recorder::Drain() {
  const std::lock_guard lock(mutex_);
  if (uses_thread_ || !is_recording_) return collector_.Drain();
  const std::optional<int64_t> next_ns = collector_.Step({.is_urgent = true});
  is_recording_ = next_ns.has_value();
  next_step_ns_ = next_ns.value_or(0);
}

void Recorder::DrainTicks() {
  const std::lock_guard lock(mutex_);
  collector_.Drain();
}

bool Recorder::CompleteFiles(int64_t timeout_ns) {
  if (!is_recording_ || getpid() != pid_) return true;
  if (!uses_thread_ || gettid() == thread_.tid()) return false;
  wants_files_complete_ = true;
  return thread_.Sync(timeout_ns);
}

std::optional<int64_t> Recorder::Step(bool is_urgent) {
  const std::lock_guard lock(mutex_);
  const bool complete_files = wants_files_complete_.exchange(false);
  const bool stop_all = wants_all_stopped_;
  const std::optional<int64_t> next_ns =
      collector_.Step({.is_urgent = is_urgent || complete_files || stop_all,
                       .complete_files = complete_files,
                       .stop_all = stop_all});
  is_recording_ = next_ns.has_value();
  return next_ns;
}

void Recorder::StepNow() {
  if (uses_thread_) {
    thread_.Sync();
  } else {
    Step(/*is_urgent=*/true);
  }
}

void Recorder::StopAllAtExit() {
  const LibraryScope scope;
  if (!is_recording_ || getpid() != pid_) return;
  wants_all_stopped_ = true;
  if (uses_thread_) {
    thread_.Sync(kExitPatienceNs);
  } else if (mutex_.try_lock()) {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    collector_.Step({.is_urgent = true, .stop_all = true});
    is_recording_ = false;
  }
}

ThreadState* Recorder::RegisterThread() {
  ThreadState* thread = CurrentThread();
  if (thread != nullptr && thread->is_registered) return thread;
  thread = threads_.Register();
  if (thread != nullptr && exit_key_) pthread_setspecific(*exit_key_, thread);
  return thread;
}

void Recorder::OnThreadExit(ThreadState& thread) {
  if (getpid() != pid_) return;
  const LibraryScope scope;
  const bool has_labels = thread.has_labels;
  const LabelOwner owner = {LabelOwner::kThread, thread.identity.serial};
  threads_.Unregister(thread);
  // glibc calls exit() on the last thread. That must be one of the host's,
  // since the collector cannot flush the host's streams.
  try {
    if (has_labels) Post({VmId::kNone, SetLabel{owner}});
    if (thread_.tid() == 0 || threads_.AnyHostThreadRemains(thread_.tid())) {
      return;
    }
  } catch (const std::bad_alloc&) {
    return;
  }
  const std::lock_guard control(control_mutex_);
  wants_all_stopped_ = true;
  thread_.Sync();
  thread_.Join();
}

void Recorder::NameThread(ThreadState& thread, std::string name) {
  threads_.SetName(thread, std::move(name));
}

std::optional<uint32_t> Recorder::DefineVmState(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const size_t state = std::find(vm_states_.begin(), vm_states_.end(), name) -
                       vm_states_.begin();
  if (state == kMaxVmStates) return std::nullopt;
  if (state == vm_states_.size()) vm_states_.emplace_back(name);
  return state;
}

VmId Recorder::AddVm(const tw_vm_options& options) {
  const std::lock_guard lock(mutex_);
  const VmId vm = registry_.AddVm(options);
  if (vm != VmId::kNone && (options.flags & TW_VM_EVERY_THREAD) != 0 &&
      !TheRoamingWalkers().Add(vm, options)) {
    registry_.RemoveVm(vm);
    return VmId::kNone;
  }
  return vm;
}

void Recorder::RemoveVm(VmId vm) {
  const std::lock_guard lock(mutex_);
  TheRoamingWalkers().Remove(vm);
  collector_.Drain();
  collector_.ForgetVm(vm);
  registry_.RemoveVm(vm);
}

void Recorder::Post(Event event) {
  const size_t waiting = events_.Push(std::move(event));
  if (!is_recording_ || waiting >= kEventsBeforeHelping) {
    DrainTicks();
  } else if (waiting == kEventsBeforeWaking) {
    WakeCollector();
  }
}

void Recorder::SampleAllocation(SampledHeap& heap, uintptr_t address,
                                size_t bytes, const unwind::Registers& caller) {
  SampledBlock block = {.bytes = bytes,
                        .weight_bytes = allocations_.Weigh(heap, bytes)};
  if (block.weight_bytes == 0) return;
  ThreadState* thread = RegisterThread();
  if (thread == nullptr) return ProcessCounts().Add(Count::kThreadUnknown);
  if (const uint64_t replaced = allocations_.Track(address, block.serial)) {
    Post({VmId::kNone, FreeBlock{replaced}});
  }
  const bool is_filling_up = TakeSample(
      *thread,
      {.registers = caller, .block = block, .source = TickSource::kAllocation});
  // Unlike a signal handler, this can do the collector's work itself.
  if (is_filling_up || (!uses_thread_ && NowNs() >= next_step_ns_)) Drain();
}

void Recorder::MoveBlock(uintptr_t from, uintptr_t to) {
  if (const uint64_t gone = allocations_.Move(from, to)) {
    Post({VmId::kNone, FreeBlock{gone}});
  }
}

CodeRegistry& Recorder::RegistryInCrashedCopy() {
  if (mutex_.try_lock()) collector_.Drain();
  return registry_;
}

void Recorder::BeforeFork() {
  control_mutex_.lock();
  mutex_.lock();
  threads_.mutex_for_fork().lock();
  events_.mutex_for_fork().lock();
  allocations_.mutex_for_fork().lock();
  unwind::LockBeforeFork();
  // On some kernels a tick restarts a slow fork, for ever.
  sigset_t ticks;
  sigemptyset(&ticks);
  for (const auto& run : collector_.runs()) {
    if (run->sampling.engine) sigaddset(&ticks, run->sampling.signal);
  }
  pthread_sigmask(SIG_BLOCK, &ticks, &mask_before_fork_);
}

void Recorder::AfterFork(bool in_child) {
  const LibraryScope scope;
  if (in_child) {
    unwind::UnlockInChild();
  } else {
    unwind::UnlockInParent();
  }
  allocations_.mutex_for_fork().unlock();
  events_.mutex_for_fork().unlock();
  threads_.mutex_for_fork().unlock();
  if (in_child) {
    pid_ = getpid();
    is_recording_ = false;
    thread_.ForgetAfterFork();
    TheRoamingWalkers().ForgetReadersAfterFork();
    threads_.ForgetClocksAfterFork();
    collector_.AbandonRuns();
    threads_.KeepOnlyThisThreadAfterFork();
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_fork_, nullptr);
  mutex_.unlock();
  control_mutex_.unlock();
}

}  // namespace tickwell
