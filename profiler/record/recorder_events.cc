// How the Recorder gets what runtimes report into both channels.

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "profiler/record/capture/roaming_walkers.h"
#include "profiler/record/capture/sampler.h"
#include "profiler/record/guest.h"
#include "profiler/record/lifecycle.h"
#include "profiler/record/recorder.h"

namespace tickwell {
namespace {

// Whether later samples would be misread without it.
bool ChangesState(const Event& event) {
  return !std::holds_alternative<AddMarker>(event.what) &&
         !std::holds_alternative<FreeBlock>(event.what) &&
         !std::holds_alternative<DeoptimizeCode>(event.what);
}

}  // namespace

bool Recorder::is_recorded() const {
  return collector_.is_recording() || guest::IsRecorded();
}

std::optional<uint32_t> Recorder::DefineVmState(std::string_view name) {
  const std::lock_guard post(post_mutex_);
  const uint32_t state =
      std::ranges::find(vm_states_, name) - vm_states_.begin();
  if (state == kMaxVmStates) return std::nullopt;
  if (state == vm_states_.size()) {
    PostWhileLocked(
        {VmId::kNone, tickwell::DefineVmState{state, std::string(name)}});
    vm_states_.emplace_back(name);
  }
  return state;
}

bool Recorder::AddVm(tw_vm& vm) {
  // Not in a destructor, since it may run out of memory too.
  const auto undo = [&] {
    if (vm.id != VmId::kNone) RemoveVm(vm);
  };
  try {
    if (AnnounceVm(vm)) return true;
  } catch (...) {
    undo();
    throw;
  }
  undo();
  return false;
}

bool Recorder::AnnounceVm(tw_vm& vm) {
  const tw_vm_options& options = vm.options;
  {
    const std::lock_guard post(post_mutex_);
    std::unique_lock lock(stream_.mutex());
    vm.id = stream_.vms().Add(options);
    if (vm.id == VmId::kNone) return false;
    helper_.RelayIfNeeded();
    lock.unlock();
    PostWhileLocked({vm.id, CodeEvent(tickwell::AddVm{DescriberOf(options)})});
  }
  if (guest::IsRecorded() &&
      (DescriberOf(options) == Describer::kHost ||
       (DescriberOf(options) == Describer::kNone &&
        Channel::Of(ChannelId::kRecord).board()->modes.wall)))
    ServeRecord();
  {
    const std::lock_guard lock(stream_.mutex());
    if ((options.flags & TW_VM_EVERY_THREAD) != 0 &&
        !TheRoamingWalkers().Add(vm.id, options)) {
      return false;
    }
  }
  const std::lock_guard post(post_mutex_);
  TellVmsOfRecording();
  roster_.Add(vm);
  return true;
}

void Recorder::ListVm(tw_vm& vm) {
  std::unique_lock post(post_mutex_);
  roster_.List(vm, post);
}

void Recorder::ListVms() {
  std::unique_lock post(post_mutex_);
  TellVmsOfRecording();
  roster_.ListAll(post);
}

void Recorder::RemoveVm(tw_vm& vm) {
  {
    const std::lock_guard lock(stream_.mutex());
    TheRoamingWalkers().Remove(vm.id);
  }
  {
    std::unique_lock post(post_mutex_);
    roster_.Remove(vm, post);
    // If this is lost, the next VM with its number replaces it.
    PostOrCount({vm.id, CodeEvent(tickwell::RemoveVm{})});
  }
  const std::lock_guard lock(stream_.mutex());
  stream_.Drain();
  helper_.Forward();
  stream_.vms().Remove(vm.id);
}

void Recorder::Post(Event event) {
  const std::lock_guard post(post_mutex_);
  // Nothing says when `tickwell record` ends, or that this is a forked child.
  if (roster_.is_recorded()) TellVmsOfRecording();
  if (!roster_.IsNeedless(event)) PostWhileLocked(std::move(event));
}

void Recorder::PostOrCount(Event event) {
  try {
    PostWhileLocked(std::move(event));
  } catch (const std::bad_alloc&) {
    CountInEveryChannel(Count::kOutOfMemory);
  }
}

void Recorder::TellVmsOfRecording() {
  roster_.SetRecorded(starting_runs_ != 0 || is_recorded());
}

void Recorder::PostTick(const CapturedTick& tick) {
  const std::lock_guard post(post_mutex_);
  if (!collector_.is_recording()) return;
  Channel& channel = Channel::Of(ChannelId::kOwn);
  channel.Add(Count::kTicks);
  channel.SendNewModules();
  PushToOwnRing(RecordKind::kTick, EncodeTick(tick));
}

void Recorder::PostToRecordOnly(const Event& event) {
  const std::lock_guard post(post_mutex_);
  if (guest::IsRecorded() && !PushToRecord(EncodeEvent(event))) {
    Channel::Of(ChannelId::kRecord).Add(Count::kEventsDropped);
  }
}

void Recorder::PostWhileLocked(Event event) {
  const bool is_recording = collector_.is_recording();
  const bool is_guest = guest::IsRecorded();
  const std::string bytes =
      is_recording || is_guest ? EncodeEvent(event) : std::string();
  if (is_guest) {
    RepeatForRecord();
    const Channel& channel = Channel::Of(ChannelId::kRecord);
    if (!PushToRecord(bytes)) {
      ChangesState(event) ? guest::LoseEvents(channel.route().ring)
                          : channel.Add(Count::kEventsDropped);
    }
  }
  if (is_recording) return PushToOwnRing(RecordKind::kEvent, bytes);
  const std::lock_guard lock(stream_.mutex());
  if (!stream_.is_drained()) stream_.Drain();
  stream_.replayer().Apply(std::move(event));
}

// A runtime that outruns the collector does the work itself.
void Recorder::PushToOwnRing(RecordKind kind, std::string_view bytes) {
  const Channel& channel = Channel::Of(ChannelId::kOwn);
  const Ring& ring = channel.route().ring;
  const bool was_filling_up = channel.IsFillingUp();
  const bool is_pushed = PushPatiently(ring, kind, bytes, [&] {
    const std::lock_guard lock(stream_.mutex());
    const uint64_t tail = ring.ends().tail;
    stream_.Drain();
    return ring.ends().tail != tail || stream_.is_drained();
  });
  if (!is_pushed) throw std::bad_alloc();
  if (!was_filling_up && channel.IsFillingUp()) channel.WakeReader();
}

bool Recorder::PushToRecord(std::string_view event) {
  const Channel& channel = Channel::Of(ChannelId::kRecord);
  const Ring& ring = channel.route().ring;
  const bool was_filling_up = channel.IsFillingUp();
  const bool is_pushed = PushPatiently(ring, RecordKind::kEvent, event, [&] {
    if (channel.route().bell == nullptr) return guest::AwaitCollector();
    const std::lock_guard lock(stream_.mutex());
    const uint64_t tail = ring.ends().tail;
    helper_.Forward();
    return ring.ends().tail != tail || ring.used_bytes() == 0;
  });
  if (!was_filling_up && channel.IsFillingUp()) channel.WakeReader();
  return is_pushed;
}

void Recorder::RepeatForRecord() {
  if (!guest::TakeNeedToRepeat()) return;
  absl::Cleanup loser = [] {
    guest::LoseEvents(Channel::Of(ChannelId::kRecord).route().ring);
  };
  std::vector<std::string> events;
  {
    const std::lock_guard lock(stream_.mutex());
    stream_.Drain();
    stream_.replayer().Repeat(
        [&](const Event& event) { events.push_back(EncodeEvent(event)); });
  }
  for (const std::string& event : events) {
    if (!PushToRecord(event)) return;
  }
  std::move(loser).Cancel();
}

void Recorder::ServeRecord() {
  const std::lock_guard control(control_mutex_);
  {
    const std::lock_guard post(post_mutex_);
    std::unique_lock lock(stream_.mutex());
    helper_.RelayIfNeeded();
    if (!Channel::Of(ChannelId::kOwn).takes_allocations) {
      allocations_.SetInterval(guest::AllocationInterval());
    }
    lock.unlock();
    RepeatForRecord();
  }
  if (pauses_ != 0) return;
  if (const Status started = helper_.Start(); !started) {
    PostToRecordOnly(
        {VmId::kNone, AddWarning{started.error().message +
                                 "; blocked time or names may be missing"}});
  }
}

void Recorder::StopServingRecord() {
  const std::lock_guard control(control_mutex_);
  helper_.Stop();
}

void Recorder::CatchUpForRecord(int64_t timeout_ns) {
  const pid_t helper = threads_.for_record.tid();
  if (helper != 0 && helper != gettid()) threads_.for_record.Sync(timeout_ns);
}

void Recorder::SampleAllocation(SampledHeap& heap, uintptr_t address,
                                size_t bytes, const unwind::Registers& caller) {
  SampledBlock block = {.bytes = bytes,
                        .weight_bytes = allocations_.Weigh(heap, bytes)};
  if (block.weight_bytes == 0) return;
  Channel& own = Channel::Of(ChannelId::kOwn);
  Channel& record = Channel::Of(ChannelId::kRecord);
  const bool is_for_record = guest::AllocationInterval() != 0;
  if (!own.takes_allocations && !is_for_record) return;
  ThreadState* thread = RegisterThread();
  if (thread == nullptr) return CountInEveryChannel(Count::kThreadUnknown);
  if (const uint64_t replaced = allocations_.Track(address, block.serial)) {
    Post({VmId::kNone, FreeBlock{replaced}});
  }
  const SampleRequest request = {
      .registers = caller, .block = block, .source = TickSource::kAllocation};
  if (is_for_record && record.is_on()) {
    TakeSampleInCall(*thread, record, request);
    MakeRoom(record);
  }
  if (!own.takes_allocations) return;
  TakeSampleInCall(*thread, own, request);
  MakeRoom(own);
}

// Unlike a signal handler, its callers can wait, or do the collector's work.
void Recorder::MakeRoom(const Channel& channel) {
  if (channel.id() == ChannelId::kRecord) {
    if (channel.IsFillingUp()) DrainTicks();
    if (channel.IsFillingUp()) guest::AwaitCollector();
  } else if (channel.IsFillingUp() ||
             (!uses_thread_ && NowNs() >= next_step_ns_)) {
    Drain();
  }
}

void Recorder::MoveBlock(uintptr_t from, uintptr_t to) {
  if (const uint64_t gone = allocations_.Move(from, to))
    Post({VmId::kNone, FreeBlock{gone}});
}

}  // namespace tickwell
