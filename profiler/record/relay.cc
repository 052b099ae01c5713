#include "profiler/record/relay.h"

#include "profiler/record/capture/mistakes.h"
#include "profiler/record/guest.h"
#include "profiler/record/own_stream.h"

namespace tickwell {

Relay::Relay(std::atomic<uint32_t>& bell)
    : channel_(Channel::Of(ChannelId::kRecord)),
      to_collector_(channel_.route().ring) {
  const Ring ring(ends_, MapRingMemory(to_collector_.size()));
  reader_ = RingReader(ring);
  channel_.SetRoute({ring, &bell});
}

void Relay::Forward(const VmTable& vms) {
  StreamHeader* header = channel_.header();
  if (header == nullptr) return;
  generation_ = header->note_generation;
  Counts counts;
  const bool is_whole = ReadWholeRound(reader_, [&] {
    for (bool has_more = true; has_more;) {
      CountingOutOfMemory(counts, [&] {
        const std::optional<RingRecord> record = reader_.Next();
        has_more = record.has_value();
        if (record) Forward(*record, vms);
      });
    }
  });
  if (!is_whole) distrusted_until_ns_ = NowNs();
  header->counts.Add(counts);
}

void Relay::Forward(const RingRecord& record, const VmTable& vms) {
  const std::string_view bytes(
      reinterpret_cast<const char*>(record.payload.data()),
      record.payload.size());
  if (record.kind == RecordKind::kTick) {
    const std::optional<Tick> tick = DecodeTick(record.payload);
    const bool is_trusted = tick && tick->header.time_ns > distrusted_until_ns_;
    if (is_trusted) Name(*tick, vms);
    if (!is_trusted ||
        !guest::PushToCollector(to_collector_, record.kind, bytes)) {
      channel_.Add(Count::kRingFull);
    }
    return;
  }
  if (!guest::PushToCollector(to_collector_, record.kind, bytes)) {
    guest::LoseEvents(to_collector_);
  }
  if (record.kind != RecordKind::kEvent) return;
  if (const std::optional<Event> event = DecodeEvent(record.payload))
    Follow(*event);
}

Relay::Known& Relay::KnownOf(VmId vm) {
  if (Index(vm) >= known_.size()) known_.resize(Index(vm) + 1);
  Known& known = known_[Index(vm)];
  if (std::exchange(known.generation, generation_) != generation_) {
    known.described_earlier = std::exchange(known.described, {});
  }
  return known;
}

void Relay::Follow(const Event& event) {
  const auto* code = std::get_if<CodeEvent>(&event.what);
  if (code == nullptr) return;
  Known& known = KnownOf(event.vm);
  if (const auto* defined = std::get_if<DefineFunction>(code)) {
    known.defined.insert(defined->id);
  } else if (const auto* retired = std::get_if<RetireFunction>(code)) {
    for (Ids* ids :
         {&known.defined, &known.described, &known.described_earlier})
      ids->erase(retired->id);
  } else if (std::holds_alternative<AddVm>(*code) ||
             std::holds_alternative<RemoveVm>(*code)) {
    known = {};
  }
}

void Relay::Name(const Tick& tick, const VmTable& vms) {
  ForEachNote(tick.notes,
              [&](const NoteHeader& header, std::span<const std::byte> note) {
                if (!KnownOf(header.vm).described.contains(header.id))
                  Name(header.vm, header.id, note, vms);
              });
  for (const RawFrame& frame : tick.frames) {
    if (!frame.is_script()) continue;
    const Known& known = KnownOf(frame.vm);
    const uint64_t id = frame.value;
    if (!known.defined.contains(id) && !known.described.contains(id) &&
        !known.described_earlier.contains(id)) {
      Name(frame.vm, id, {}, vms);
    }
  }
}

void Relay::Name(VmId vm, uint64_t id, std::span<const std::byte> note,
                 const VmTable& vms) {
  const tw_vm_options* options = vms.Find(vm);
  tw_function function = {.size = sizeof(function)};
  if (options == nullptr || DescriberOf(*options) != Describer::kHost ||
      !DescribeInHost(options, id, note, function)) {
    return;
  }
  std::optional<FunctionInfo> info = CopyFunction(&function);
  if (!info) return ReportMistake(kBadDescription);
  const std::string bytes =
      EncodeEvent({vm, CodeEvent(DefineFunction{id, std::move(*info), true})});
  if (guest::PushToCollector(to_collector_, RecordKind::kEvent, bytes)) {
    KnownOf(vm).described.insert(id);
  }
}

}  // namespace tickwell
