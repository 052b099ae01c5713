#include "runtime/luajit/running_trace.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

namespace tickwell::luajit {
namespace {

constexpr size_t kMaxTraceBytes = 1 << 16;

// Early on, each trace announces itself: mov dword [r14 + offset], number.
constexpr std::string_view kAnnouncement = "\x41\xc7\x86";
constexpr size_t kAnnouncedNumberOffset = 7;

}  // namespace

bool RunningTrace::Locate(Address native_pc, Range native_stack) {
  int32_t activity = 0;
  if (memory_.Read(globals_ + memory_.dialect().activity, activity) &&
      activity > 0 && ReadTrace(activity)) {
    Address word = native_pc;
    for (Address at = native_stack.start;; at += sizeof(word)) {
      if (trace_.machine_code().Contains(word)) return ReadSnapshotAt(word);
      if (at >= native_stack.end || !memory_.Read(at, word)) break;
    }
  }
  // The trace has called the collector, or has only just been entered.
  return native_stack.start == native_stack.end && FindTraceAround(native_pc) &&
         ReadSnapshotAt(native_pc);
}

uint64_t RunningTrace::ConstantAt(Address slot) const {
  const size_t index = (slot + 2 * kSlotBytes - base_) / kSlotBytes;
  for (const SnapshotSlot& known : std::span(slots_, slot_count_)) {
    if (known.index != index || !known.is_constant()) continue;
    uint64_t bits = 0;
    memory_.Read(trace_.operations + sizeof(bits) * (known.operation + 1),
                 bits);
    return bits;
  }
  return 0;
}

bool RunningTrace::ReadTrace(uint32_t number) {
  Address traces = 0;
  Address address = 0;
  return memory_.Read(globals_ + memory_.dialect().traces, traces) &&
         memory_.Read(traces + sizeof(Address) * number, address) &&
         memory_.ReadObject(address, trace_);
}

bool RunningTrace::FindTraceAround(Address native_pc) {
  // Aligned, so that each is mapped or not as a whole.
  constexpr size_t kBlockBytes = 256;
  char block[kBlockBytes + kAnnouncement.size() - 1] = {};
  const Address first = native_pc / kBlockBytes * kBlockBytes + kBlockBytes;
  for (Address at = first; first - at < kMaxTraceBytes; at -= kBlockBytes) {
    std::memcpy(block + kBlockBytes, block, sizeof(block) - kBlockBytes);
    if (!memory_.Copy(at, block, kBlockBytes) && at != first) return false;
    const std::string_view code(block, sizeof(block));
    for (size_t found = code.find(kAnnouncement); found != code.npos;
         found = code.find(kAnnouncement, found + 1)) {
      uint16_t number = 0;
      if (memory_.Read(at + found + kAnnouncedNumberOffset, number) &&
          ReadTrace(number) && trace_.machine_code().Contains(native_pc)) {
        return true;
      }
    }
  }
  return false;
}

bool RunningTrace::ReadSnapshotAt(Address native_pc) {
  // The last one that starts at or before it. The first starts at zero.
  Snapshot snapshot;
  const auto read = [&](size_t index) {
    return memory_.Read(trace_.snapshots + index * sizeof(Snapshot), snapshot);
  };
  size_t low = 0;
  for (size_t high = trace_.snapshot_count; high - low > 1;) {
    const size_t middle = (low + high) / 2;
    if (!read(middle)) return false;
    (snapshot.code_offset <= native_pc - trace_.code ? low : high) = middle;
  }
  if (!read(low)) return false;

  const Address slots =
      trace_.snapshot_slots + sizeof(SnapshotSlot) * snapshot.first_slot;
  const size_t bytes = sizeof(SnapshotSlot) * snapshot.slot_count;
  uint64_t position = 0;
  if (!memory_.Copy(slots, slots_, bytes) ||
      !memory_.Read(slots + bytes, position)) {
    return false;
  }
  slot_count_ = snapshot.slot_count;
  top_base_ = base_ + kSlotBytes * (position & UINT8_MAX);
  pc_ = (position >> 8) + sizeof(Instruction);
  return true;
}

}  // namespace tickwell::luajit
