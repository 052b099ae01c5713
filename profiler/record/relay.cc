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
  if (std::exchange(generation_, header->note_generation) != generation_) {
    described_earlier_ = std::exchange(described_, {});
  }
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

void Relay::Follow(const Event& event) {
  const auto* code = std::get_if<CodeEvent>(&event.what);
  if (code == nullptr) return;
  if (const auto* defined = std::get_if<DefineFunction>(code)) {
    defined_.insert({event.vm, defined->id});
  }
  for (Keys* keys : {&defined_, &described_, &described_earlier_}) {
    if (const auto* retired = std::get_if<RetireFunction>(code)) {
      keys->erase(Key{event.vm, retired->id});
    } else if (std::holds_alternative<AddVm>(*code) ||
               std::holds_alternative<RemoveVm>(*code)) {
      erase_if(*keys, [&](const Key& key) { return key.first == event.vm; });
    }
  }
}

void Relay::Name(const Tick& tick, const VmTable& vms) {
  ForEachNote(tick.notes,
              [&](const NoteHeader& header, std::span<const std::byte> note) {
                const Key key = {header.vm, header.id};
                if (!described_.contains(key)) Name(key, note, vms);
              });
  for (const RawFrame& frame : tick.frames) {
    const Key key = {frame.vm, frame.value};
    if (frame.is_script() && !defined_.contains(key) &&
        !described_.contains(key) && !described_earlier_.contains(key)) {
      Name(key, {}, vms);
    }
  }
}

void Relay::Name(Key key, std::span<const std::byte> note, const VmTable& vms) {
  const tw_vm_options* vm = vms.Find(key.first);
  tw_function function = {.size = sizeof(function)};
  if (vm == nullptr || DescriberOf(*vm) != Describer::kHost ||
      !DescribeInHost(vm, key.second, note, function)) {
    return;
  }
  std::optional<FunctionInfo> info = CopyFunction(&function);
  if (!info) return ReportMistake(kBadDescription);
  const std::string bytes = EncodeEvent(
      {key.first,
       CodeEvent(DefineFunction{key.second, std::move(*info), true})});
  if (guest::PushToCollector(to_collector_, RecordKind::kEvent, bytes)) {
    described_.insert(key);
  }
}

}  // namespace tickwell
