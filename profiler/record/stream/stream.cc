#include "profiler/record/stream/stream.h"

#include <sched.h>

#include <algorithm>

namespace tickwell {
namespace {

// A tick is its header, frames, any places, label owners and notes.
SIGNAL_SAFE size_t TickBytes(const TickHeader& header) {
  const size_t place_bytes =
      header.safepoint_stack != 0 ? sizeof(uintptr_t) : 0;
  return sizeof(header) +
         header.frame_count * (sizeof(RawFrame) + place_bytes) +
         header.label_owner_count * sizeof(LabelOwner) + header.note_bytes;
}

SIGNAL_SAFE TickHeader WholeHeader(const CapturedTick& tick) {
  TickHeader header = tick.header;
  header.frame_count = tick.frames.size();
  header.note_bytes = tick.notes.size();
  header.label_owner_count = tick.label_owners.size();
  return header;
}

SIGNAL_SAFE void WriteTick(const TickHeader& header, const CapturedTick& tick,
                           std::byte* place) {
  const auto put = [&place](const auto& value) {
    __builtin_memcpy(place, &value, sizeof(value));
    place += sizeof(value);
  };
  put(header);
  for (const TickFrame& frame : tick.frames) put(frame.raw);
  if (header.safepoint_stack != 0) {
    for (const TickFrame& frame : tick.frames) put(frame.place);
  }
  for (const LabelOwner& owner : tick.label_owners) put(owner);
  if (!tick.notes.empty())
    std::memcpy(place, tick.notes.data(), tick.notes.size());
}

template <typename T>
std::span<const T> TakeArray(std::span<const std::byte>& rest, size_t count) {
  const std::span items(reinterpret_cast<const T*>(rest.data()), count);
  rest = rest.subspan(items.size_bytes());
  return items;
}

bool IsSoundFrame(const RawFrame& frame) {
  if (frame.kind <= FrameKind::kFoldedNative) [[likely]]
    return true;
  if (frame.is_script()) return frame.vm != VmId::kNone;
  return frame.kind == FrameKind::kRemark &&
         frame.value < Index(Remark::kOverLimit);
}

}  // namespace

size_t RingBytesFor(uint32_t max_depth) {
  constexpr size_t kBytesPerProcessor = 512 << 10;
  constexpr size_t kDeepestTicksInRing = 16;
  cpu_set_t processors = {};
  sched_getaffinity(0, sizeof(processors), &processors);
  return std::bit_ceil(
      std::max(kBytesPerProcessor * std::clamp(CPU_COUNT(&processors), 8, 64),
               kDeepestTicksInRing * (max_depth + 2) * sizeof(TickFrame)));
}

bool PushTick(const Ring& ring, const CapturedTick& tick) {
  const TickHeader header = WholeHeader(tick);
  return ring.Push(RecordKind::kTick, TickBytes(header),
                   ring.size() / kPartsPerReserve,
                   [&](std::byte* place) { WriteTick(header, tick, place); });
}

std::string EncodeTick(const CapturedTick& tick) {
  const TickHeader header = WholeHeader(tick);
  std::string bytes(TickBytes(header), '\0');
  WriteTick(header, tick, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

std::optional<Tick> DecodeTick(std::span<const std::byte> payload) {
  const std::optional<TickHeader> header = ReadFixed<TickHeader>(payload);
  if (!header || TickBytes(*header) != payload.size() ||
      header->source > TickSource::kSafepoint || header->wait > Wait::kAwait ||
      header->weight_ns < 0 || header->weight_ns > kMaxTickWeightNs ||
      header->time_ns < 0 || header->time_ns > kLatestTimeNs) {
    return std::nullopt;
  }
  std::span<const std::byte> rest = payload.subspan(sizeof(TickHeader));
  Tick tick = {*header};
  tick.frames = TakeArray<RawFrame>(rest, header->frame_count);
  tick.places = TakeArray<uintptr_t>(
      rest, header->safepoint_stack != 0 ? header->frame_count : 0);
  tick.label_owners = TakeArray<LabelOwner>(rest, header->label_owner_count);
  tick.notes = rest;
  if (!std::ranges::all_of(tick.frames, IsSoundFrame) ||
      !ForEachNote(tick.notes, [](const NoteHeader&, auto) {})) {
    return std::nullopt;
  }
  return tick;
}

}  // namespace tickwell
