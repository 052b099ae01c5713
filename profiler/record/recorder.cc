// The Recorder's profiles and threads. Its events are in recorder_events.cc.

#include "profiler/record/recorder.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <cstdlib>

#include "profiler/record/capture/signal_handler.h"
#include "profiler/record/capture/toggle_signal.h"
#include "profiler/record/guest.h"
#include "profiler/record/lifecycle.h"
#include "profiler/record/os/library_scope.h"

namespace tickwell {
namespace {

// exit() may come from a signal handler that interrupted one of our calls.
constexpr int64_t kExitPatienceNs = 3 * kSecondNs;

constinit std::atomic<Recorder*> the_recorder = nullptr;

OrRefusal<void> SetUpWindows(const tw_profile_options& options, SaveWindow save,
                             Run& run) {
  Result<WindowFiles> files = WindowFiles::Create(options.path, options.keep);
  if (!files) return Refuse(TW_IO_ERROR, "{}", files.error().message);
  if (options.toggle_signal != 0) {
    const Status handled = InstallToggleHandler(options.toggle_signal);
    if (!handled) return Refuse(TW_CONFLICT, "{}", handled.error().message);
  }
  run.rotation.emplace(std::move(*files), std::move(save),
                       options.rotate_ms * kMillisecondNs);
  run.toggles_at_start = CountToggles(options.toggle_signal);
  run.is_open = false;
  return {};
}

}  // namespace

Recorder& Recorder::Get() {
  static Recorder* const recorder = new Recorder;
  return *recorder;
}

Recorder* Recorder::GetIfUsed() { return the_recorder; }

Recorder::Recorder()
    : vm_states_(std::begin(kStandardVmStates), std::end(kStandardVmStates)),
      pid_(getpid()) {
  UsingMimalloc();  // Takes the loader's lock, which the collector must not.
  WatchLifecycle();
  the_recorder = this;
  std::atexit([] { Get().StopAllAtExit(); });
}

OrRefusal<std::shared_ptr<Run>> Recorder::Start(
    const tw_profile_options& options, SaveWindow save) {
  const auto count_starting = [this](int change) {
    const std::lock_guard post(post_mutex_);
    // A child that was forked meanwhile has begun its count anew.
    if (change > 0 || starting_runs_ != 0) starting_runs_ += change;
    TellVmsOfRecording();
  };
  count_starting(1);
  const absl::Cleanup finisher = [&] { count_starting(-1); };
  ListVms();
  return StartRun(options, std::move(save));
}

OrRefusal<std::shared_ptr<Run>> Recorder::StartRun(
    const tw_profile_options& options, SaveWindow save) {
  RegisterThread();
  AllowForOwnAlternateStack();
  const std::lock_guard control(control_mutex_);
  OrRefusal<std::shared_ptr<Run>> run = MakeRun(options, std::move(save));
  if (!run) return run;
  absl::Cleanup closer = [&file = (*run)->file] {
    if (file) file->Close();
  };
  bool is_first = false;
  {
    const std::lock_guard post(post_mutex_);
    const std::lock_guard lock(stream_.mutex());
    is_first = collector_.runs().empty();
    if (is_first) stream_.Reserve((*run)->settings.sampling.max_depth);
    stream_.Drain();  // Earlier counts belong to earlier profiles.
    collector_.Add(*run);
  }
  if (is_first) {
    wants_all_stopped_ = false;
    wants_thread_ = (options.flags & TW_PROFILE_NO_THREAD) == 0;
    absl::Cleanup abandoner = [&] {
      const std::lock_guard lock(stream_.mutex());
      collector_.AbandonRuns();
    };
    if (const Status started = StartThread(); !started) {
      return Refuse(TW_UNAVAILABLE, "{}", started.error().message);
    }
    std::move(abandoner).Cancel();
  }
  std::move(closer).Cancel();
  StepNow();
  return run;
}

OrRefusal<std::shared_ptr<Run>> Recorder::MakeRun(
    const tw_profile_options& options, SaveWindow save) {
  std::unique_lock lock(stream_.mutex());
  const std::vector<std::shared_ptr<Run>> running = collector_.runs();
  lock.unlock();
  OrRefusal<RunPlan> plan = PlanRun(options, running);
  TW_RETURN_IF_ERROR(plan);
  if (!running.empty() &&
      wants_thread_ == ((options.flags & TW_PROFILE_NO_THREAD) != 0)) {
    return Refuse(
        TW_CONFLICT,
        "a running profile has chosen otherwise about TW_PROFILE_NO_THREAD");
  }

  auto run = std::make_shared<Run>();
  run->settings = std::move(plan->settings);
  if (HasWindows(options)) {
    TW_RETURN_IF_ERROR(SetUpWindows(options, std::move(save), *run));
    plan->session.logs_updates = run->rotation->writes_live();
    plan->session.keep_samples |= !run->rotation->writes_live();
  } else {
    plan->session.logs_updates = options.path != nullptr;
  }
  const Sampling& sampling = run->settings.sampling;
  if (sampling.engine &&
      !InstallTickHandler(sampling.signal, Channel::Of(ChannelId::kOwn))) {
    return Refuse(
        TW_UNAVAILABLE, "{}",
        FailWithErrno("handle signal", std::to_string(sampling.signal))
            .value()
            .message);
  }
  run->session = stream_.replayer().MakeSession(std::move(plan->session));
  if (options.path != nullptr && !run->rotation) {
    Result<LiveFile> created = LiveFile::Create(
        options.path, (options.flags & TW_PROFILE_APPEND) != 0);
    if (!created) return Refuse(TW_IO_ERROR, "{}", created.error().message);
    run->file = std::move(*created);
    run->host_copy_of_file = std::make_unique<LiveFile>(*run->file);
  }
  if (options.duration_ms != 0) {
    run->deadline_ns = NowNs() + options.duration_ms * kMillisecondNs;
  }
  return run;
}

Status Recorder::StartThread() {
  threads_.collector.Join();
  uses_thread_ = false;
  if (!wants_thread_ || pauses_ != 0 || !collector_.is_recording()) return {};
  std::vector<int> files;
  {
    const std::lock_guard lock(stream_.mutex());
    for (const auto& run : collector_.runs()) {
      if (run->host_copy_of_file)
        files.push_back(run->host_copy_of_file->first_fd());
    }
  }
  // Another thread may be in a step of its own, if there was no thread so far.
  const std::lock_guard step(step_mutex_);
  Status started = threads_.collector.Start(
      [this](bool woken) { return Step(woken); }, std::move(files));
  uses_thread_ = started.has_value();
  return started;
}

void Recorder::Stop(Run& run) {
  const std::lock_guard control(control_mutex_);
  run.deadline_ns = 0;
  if (!run.is_done) StepNow();
  if (!collector_.is_recording()) threads_.collector.Join();
  if (const auto file = std::exchange(run.host_copy_of_file, nullptr))
    file->Close();
}

bool Recorder::IsRunning(const Run& run) {
  const std::lock_guard lock(stream_.mutex());
  return !run.is_done;
}

Profile Recorder::Snapshot(Run& run) {
  const std::lock_guard lock(stream_.mutex());
  return collector_.Snapshot(run);
}

void Recorder::Drain() {
  // A thread that finds another in a step need not wait for its files.
  std::unique_lock step(step_mutex_, std::defer_lock);
  if (!uses_thread_ && collector_.is_recording() && step.try_lock() &&
      !uses_thread_) {
    next_step_ns_ = StepCollector({.is_urgent = true}).value_or(0);
  }
  DrainTicks();
  if (Channel::Of(ChannelId::kRecord).HasUnreadNames()) guest::AwaitCollector();
}

void Recorder::DrainTicks() {
  const std::lock_guard lock(stream_.mutex());
  stream_.Drain();
  helper_.Forward();
}

bool Recorder::CompleteFiles(int64_t timeout_ns) {
  if (!collector_.is_recording() || getpid() != pid_) return true;
  if (!uses_thread_ || gettid() == threads_.collector.tid()) return false;
  wants_files_complete_ = true;
  return threads_.collector.Sync(timeout_ns);
}

void Recorder::Pause() {
  const std::lock_guard control(control_mutex_);
  if (pauses_++ != 0) return;
  helper_.Stop();
  wants_pause_ = true;
  threads_.collector.Sync();
  threads_.collector.Join();
  wants_pause_ = uses_thread_ = false;
}

OrRefusal<void> Recorder::Resume() {
  const std::lock_guard control(control_mutex_);
  if (pauses_ == 0) return Refuse(TW_CONFLICT, "the recorder is not paused");
  if (--pauses_ != 0) return {};
  for (const Status& started : {StartThread(), helper_.Start()}) {
    if (!started) return Refuse(TW_UNAVAILABLE, "{}", started.error().message);
  }
  if (uses_thread_) StepNow();
  return {};
}

std::optional<int64_t> Recorder::Step(bool is_urgent) {
  const std::lock_guard step(step_mutex_);
  if (wants_pause_) {
    collector_.HandOver();
    return std::nullopt;
  }
  const bool complete_files = wants_files_complete_.exchange(false);
  const bool stop_all = wants_all_stopped_;
  return StepCollector({.is_urgent = is_urgent || complete_files || stop_all,
                        .complete_files = complete_files,
                        .stop_all = stop_all});
}

std::optional<int64_t> Recorder::StepCollector(Collector::Request request) {
  const std::optional<int64_t> next_ns = collector_.Step(request);
  // At exit, the thread that waits for this step may hold the lock.
  if (!next_ns && !request.stop_all) {
    const std::lock_guard post(post_mutex_);
    TellVmsOfRecording();
  }
  return next_ns;
}

void Recorder::StepNow() {
  if (uses_thread_) {
    threads_.collector.Sync();
  } else {
    Step(/*is_urgent=*/true);
  }
}

void Recorder::StopAllAtExit() {
  const bool was_interrupted = LibraryScope::IsEntered();
  const LibraryScope scope;
  if (!collector_.is_recording() || getpid() != pid_) return;
  wants_all_stopped_ = true;
  if (uses_thread_) {
    threads_.collector.Sync(kExitPatienceNs);
  } else if (!was_interrupted) {
    Step(/*is_urgent=*/true);
  }
}

void Recorder::AfterThreadExit(ThreadKey thread, bool has_said_anything) {
  try {
    if (has_said_anything) {
      Post({VmId::kNone, SetLabel{{LabelOwner::kThread, thread.serial}}});
      Post({VmId::kNone, NameThread{thread.serial}});
    }
    // glibc calls exit() on the last thread. That must be one of the host's,
    // since ours cannot flush the host's streams.
    const auto ours = threads_.tids();
    if (ours == decltype(ours){} ||
        ThreadTable::Get().AnyHostThreadRemains(ours, false)) {
      return;
    }
  } catch (const std::bad_alloc&) {
    return;
  }
  const std::lock_guard control(control_mutex_);
  helper_.Stop();
  wants_all_stopped_ = true;
  threads_.collector.Sync();
  threads_.collector.Join();
}

CodeRegistry& Recorder::RegistryInCrashedCopy() {
  if (stream_.mutex().try_lock())
    stream_.DrainWithoutWriters(/*reads_ticks=*/true);
  return stream_.replayer().registry();
}

void Recorder::LockForFork() {
  control_mutex_.lock();
  post_mutex_.lock();
  stream_.mutex().lock();
  allocations_.mutex_for_fork().lock();
}

void Recorder::StartAfreshInChild() {
  pid_ = getpid();
  // The parent's step may have been writing a file, which no fork waits for.
  new (&step_mutex_) std::mutex;
  threads_.collector.ForgetAfterFork();
  helper_.ForgetAfterFork();
  starting_runs_ = 0;
  uses_thread_ = false;
  allocations_.mutex_for_fork().unlock();
  for (const auto& run : collector_.runs()) {
    if (run->host_copy_of_file) run->host_copy_of_file->Close();
  }
  collector_.AbandonRuns();
  stream_.DrainWithoutWriters(/*reads_ticks=*/false);
  allocations_.mutex_for_fork().lock();
}

void Recorder::UnlockAfterFork() {
  allocations_.mutex_for_fork().unlock();
  stream_.mutex().unlock();
  post_mutex_.unlock();
  control_mutex_.unlock();
}

}  // namespace tickwell
