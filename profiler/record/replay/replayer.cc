#include "profiler/record/replay/replayer.h"

#include <fmt/format.h>

#include <cstring>

#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

constexpr int64_t kSafepointPatienceNs = 2 * kSecondNs;
constexpr size_t kRowsBetweenMemoryChecks = 512;
constexpr int64_t kTaskPaymentGapNs = kSecondNs;

}  // namespace

Replayer::Replayer(HostAccess& host)
    : host_(host),
      registry_(host),
      safepoints_(registry_, counts_,
                  [this](const Tick& tick) { AddTick(tick); }),
      threads_(host,
               [this](const ThreadIdentity& thread) {
                 for (Session* session : sessions_) session->Rename(thread);
               }),
      tasks_(registry_, counts_,
             [this](const Tick& tick) { AddToSessions(tick); }),
      vm_states_(std::begin(kStandardVmStates), std::end(kStandardVmStates)) {}

std::unique_ptr<Session> Replayer::MakeSession(SessionOptions options) {
  return std::make_unique<Session>(std::move(options), registry_, vm_states_);
}

void Replayer::AddSession(Session* session) {
  const auto wants_tasks = [](const Session* each) {
    return each->options().modes.tasks;
  };
  if (wants_tasks(session) && std::ranges::none_of(sessions_, wants_tasks)) {
    const Recording& recording = session->options().recording;
    tasks_.StartAt(recording.start_monotonic_ns, recording.period_ns);
  }
  sessions_.push_back(session);
}

void Replayer::PayTasksUntil(int64_t time_ns) {
  next_task_payment_ns_ = time_ns + kTaskPaymentGapNs;
  CountingOutOfMemory(counts_, [&] { tasks_.PayUntil(time_ns); });
}

size_t Replayer::Replay(RingReader& reader) {
  size_t records = 0;
  for (bool has_more = true; has_more;) {
    CountingOutOfMemory(counts_, [&] {
      const std::optional<RingRecord> record = reader.Next();
      has_more = record.has_value();
      records += has_more;
      if (record && !Apply(*record)) ++counts_[Count::kDamagedRecords];
    });
  }
  counts_[Count::kDamagedRecords] += reader.TakeDamage();
  return records;
}

void Replayer::Settle(SharedCounts& counts, bool is_final) {
  safepoints_.GiveUpBefore(is_final ? INT64_MAX
                                    : NowNs() - kSafepointPatienceNs);
  if (const int64_t now_ns = NowNs();
      now_ns >= next_task_payment_ns_ + kTaskPaymentGapNs) {
    // Later changes may have yet to be read.
    PayTasksUntil(now_ns - kTaskPaymentGapNs);
  }
  CountingOutOfMemory(counts_, [&] {
    if (is_final) threads_.RefreshNames();
    CheckMemoryAfter(kRowsBetweenMemoryChecks);
  });
  counts.MoveInto(counts_);
  if (counts_[Count::kStrayAddresses] != 0) {
    host_.OnMistake(
        "tw_walk_frame: stack_address is not on the thread's stack");
    counts.MoveInto(counts_);
  }
  for (Session* session : sessions_) session->AddCounts(counts_);
  counts_ = {};
}

void Replayer::ForgetTicks() {
  safepoints_.GiveUpBefore(INT64_MAX);
  threads_.ForgetSampledThreads();
  tasks_.Clear();
  counts_ = {};
}

void Replayer::Repeat(EventSink sink) const {
  for (uint32_t state = std::size(kStandardVmStates); state < vm_states_.size();
       ++state) {
    sink({VmId::kNone, DefineVmState{state, vm_states_[state]}});
  }
  registry_.Repeat(sink);
  labels_.Repeat(sink);
  threads_.Repeat(sink);
}

bool Replayer::Apply(const RingRecord& record) {
  switch (record.kind) {
    case RecordKind::kTick: {
      const std::optional<Tick> tick = DecodeTick(record.payload);
      if (tick) ApplyTick(*tick);
      return tick.has_value();
    }
    case RecordKind::kEvent: {
      std::optional<Event> event = DecodeEvent(record.payload);
      if (event) Apply(std::move(*event));
      return event.has_value();
    }
    case RecordKind::kModule:
      return ApplyModule(record.payload);
    case RecordKind::kThreadStart:
    case RecordKind::kThreadEnd: {
      const auto thread = ReadFixed<ThreadRecord>(record.payload);
      if (thread && record.kind == RecordKind::kThreadEnd) {
        EndThread(*thread);
      } else if (thread) {
        host_.OnThreadStart(thread->thread);
      }
      return thread.has_value();
    }
    case RecordKind::kBlockFreed: {
      const auto serial = ReadFixed<uint64_t>(record.payload);
      if (serial) ApplyOne(VmId::kNone, FreeBlock{*serial});
      return serial.has_value();
    }
    case RecordKind::kRemap: {
      const auto change = ReadFixed<RemapRecord>(record.payload);
      if (!change) return false;
      for (Session* session : sessions_) session->heap().Remap(*change);
      return true;
    }
    case RecordKind::kTask:
      return ApplyTask(record.payload);
    case RecordKind::kEventsLost:
      registry_.ForgetDefinitions();
      labels_ = {};
      return true;
    default:
      return false;
  }
}

bool Replayer::ApplyModule(std::span<const std::byte> payload) {
  const auto record = ReadFixed<ModuleRecord>(payload);
  if (!record || record->index >= unwind::kMaxModules ||
      record->build_id_size > sizeof(record->build_id) ||
      payload.size() > sizeof(ModuleRecord) + PATH_MAX) {
    return false;
  }
  const auto path = payload.subspan(sizeof(ModuleRecord));
  registry_.AddModule(
      {.index = record->index,
       .is_permanent = record->is_permanent != 0,
       .bias = record->bias,
       .start = record->start,
       .end = record->end,
       .text_start = record->text_start,
       .path = {reinterpret_cast<const char*>(path.data()), path.size()},
       .build_id = fmt::format(
           "{:02x}",
           fmt::join(std::span(record->build_id, record->build_id_size), ""))});
  return true;
}

bool Replayer::ApplyTask(std::span<const std::byte> payload) {
  const auto record = ReadFixed<TaskRecord>(payload);
  if (!record || record->change > TaskRecord::Change::kEnd ||
      record->time_ns < 0 || record->time_ns > kLatestTimeNs)
    return false;
  tasks_.Apply(*record);
  return true;
}

void Replayer::EndThread(const ThreadRecord& record) {
  const uint64_t serial = record.thread.serial;
  host_.OnThreadEnd(record.thread);
  safepoints_.GiveUpOn(serial);
  tasks_.EndThread(serial);
  threads_.End(serial,
               {record.name, strnlen(record.name, sizeof(record.name))});
  for (Session* session : sessions_) session->ForgetThread(serial);
}

void Replayer::ApplyTick(Tick tick) {
  const TickHeader& header = tick.header;
  if (header.time_ns <= distrusted_until_ns_) {
    ++counts_[Count::kRingFull];
    return;
  }
  registry_.ReadNotes(tick.notes);
  if (header.source == TickSource::kSafepoint) {
    if (!sessions_.empty())
      safepoints_.Complete(tick, sessions_[0]->options().max_depth);
  } else if (header.source == TickSource::kTaskSuspension) {
    tasks_.Suspend(tick);
  } else if (header.safepoint_stack != 0) {
    safepoints_.Hold(tick);
  } else {
    if (header.source == TickSource::kBlocked) threads_.KeepBlocked(tick);
    if (header.source == TickSource::kStillBlocked &&
        !threads_.RecallBlocked(tick))
      return;
    if (header.source == TickSource::kAllocation) DropOwnLeaves(tick);
    AddTick(tick);
  }
}

// An adapter that reports a block has not asked for it.
void Replayer::DropOwnLeaves(Tick& tick) const {
  while (tick.frames.size() > 1 &&
         tick.frames[0].kind <= FrameKind::kFoldedNative) {
    const HostModule* module =
        registry_.FindModule(unwind::CodeAddress{tick.frames[0].value});
    if (module == nullptr || !module->is_helper()) return;
    tick.frames = tick.frames.subspan(1);
  }
}

void Replayer::AddTick(const Tick& tick) {
  AddToSessions(tick);
  const TickSource source = tick.header.source;
  if (source == TickSource::kClock || source == TickSource::kBlocked ||
      source == TickSource::kStillBlocked)
    tasks_.Sight(tick);
}

void Replayer::Apply(Event event) {
  std::visit([&](auto& what) { ApplyOne(event.vm, what); }, event.what);
}

void Replayer::ApplyOne(VmId vm, CodeEvent& event) {
  if (std::holds_alternative<RemoveVm>(event)) labels_.RemoveCoroutinesOf(vm);
  if (const auto* added = std::get_if<AddVm>(&event))
    host_.OnVm(vm, added->describer);
  registry_.Apply(vm, std::move(event));
}

void Replayer::ApplyOne(VmId, DefineVmState& event) {
  if (event.state >= vm_states_.size()) vm_states_.resize(event.state + 1);
  host_.OnVmState(event.state, event.name);
  vm_states_[event.state] = std::move(event.name);
}

void Replayer::ApplyOne(VmId, SetLabel& event) {
  if (!labels_.Apply(std::move(event))) {
    host_.OnMistake("a thread or coroutine was given a 65th label");
  }
}

void Replayer::ApplyOne(VmId, NameThread& event) {
  threads_.Apply(std::move(event));
}

void Replayer::ApplyOne(VmId, const AddMarker& event) {
  if (sessions_.empty()) return;
  const ThreadIdentity& thread = threads_.Identify(event.thread, event.end_ns);
  for (Session* session : sessions_) {
    session->AddMarker(thread, event.name, event.detail, event.start_ns,
                       event.end_ns);
  }
  CheckMemoryAfter(1 + (event.name.size() + event.detail.size()) / 64);
}

void Replayer::ApplyOne(VmId, const FreeBlock& event) {
  for (Session* session : sessions_) session->heap().Free(event.serial);
}

void Replayer::ApplyOne(VmId, const AddWarning& event) {
  host_.OnWarning(event.text);
}

void Replayer::ApplyOne(VmId, const LogCode& event) { host_.OnCodeLog(event); }

void Replayer::ApplyOne(VmId vm, const DeoptimizeCode& event) {
  const Code* code = registry_.FindCodeOf(vm, event.start);
  if (code == nullptr)
    return registry_.ReportUnknownCode(vm, "tw_code_deoptimized", event.start);
  if (sessions_.empty()) return;
  const ThreadIdentity& thread = threads_.Identify(event.thread, event.time_ns);
  for (Session* session : sessions_) {
    session->AddDeoptimization(thread, *code->entry, event.reason,
                               event.time_ns);
  }
  CheckMemoryAfter(1 + event.reason.size() / 64);
}

void Replayer::AddToSessions(Tick tick) {
  if (sessions_.empty()) return;
  const TickHeader& header = tick.header;
  if (header.source == TickSource::kClock) {
    sampled_cpu_ns_ =
        std::min(sampled_cpu_ns_ + header.weight_ns, kLatestTimeNs);
  }
  // A thread that has not run is not asked for its name again.
  const ThreadIdentity& thread = threads_.Identify(
      header.thread,
      header.source == TickSource::kStillBlocked ? 0 : header.time_ns);
  tick.labels = labels_.Find(tick.label_owners, thread.serial);
  for (Session* session : sessions_) session->AddTick(thread, tick);
  CheckMemoryAfter(1 + tick.frames.size());
}

void Replayer::CheckMemoryAfter(size_t rows) {
  if ((rows_since_check_ += rows) < kRowsBetweenMemoryChecks) return;
  rows_since_check_ = 0;
  while (true) {
    size_t total_bytes = 0;
    size_t largest_bytes = 0;
    Session* largest = nullptr;
    for (Session* session : sessions_) {
      const size_t bytes = session->EstimateBytes();
      total_bytes += bytes;
      if (session->can_shrink() && bytes >= largest_bytes) {
        largest = session;
        largest_bytes = bytes;
      }
    }
    if (total_bytes <= memory_limit_bytes_ || largest == nullptr) return;
    largest->Shrink();
  }
}

}  // namespace tickwell
