#include "profiler/record/capture/channel.h"

#include <sys/mman.h>
#include <unistd.h>

#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

constexpr int64_t kNoteWakeGapNs = 10 * kMillisecondNs;

#ifdef __x86_64__
constexpr size_t kLargestPageBytes = 4096;
#else
constexpr size_t kLargestPageBytes = 64 << 10;
#endif

constinit Channel own_channel;
constinit struct alignas(kLargestPageBytes) { Channel channel; } record_page;

SIGNAL_SAFE bool PushModuleRecord(const Ring& ring,
                                  const unwind::Module& module) {
  ModuleRecord record = {.index = module.index,
                         .is_permanent = module.is_permanent,
                         .bias = module.bias,
                         .start = module.image.start,
                         .end = module.image.end,
                         .text_start = module.text.start};
  for (const uint8_t byte : module.build_id) {
    record.build_id[record.build_id_size++] = byte;
  }
  return PushFixed(ring, RecordKind::kModule, record, module.path);
}

}  // namespace

Channel& Channel::Of(ChannelId id) {
  return id == ChannelId::kOwn ? own_channel : record_page.channel;
}

ChannelId Channel::id() const {
  return this == &own_channel ? ChannelId::kOwn : ChannelId::kRecord;
}

bool Channel::CloseInChildren() {
  return madvise(&record_page, sizeof(record_page), MADV_WIPEONFORK) == 0;
}

void Channel::Open(StreamHeader& header, const preload::Board* board) {
  board_ = board;
  modules_sent_ = 0;
  for (auto& bits : sent_module_bits_) bits.store(0, std::memory_order_relaxed);
  header_ = &header;
}

void Channel::SetRoute(const Route& route) {
  routes_[route_ ^ 1] = route;
  route_ ^= 1;
}

bool Channel::Send(const CapturedTick& tick) {
  if (header_ == nullptr) return false;
  SendNewModules();
  const bool was_filling_up = IsFillingUp();
  if (!PushTick(route().ring, tick)) return false;
  bool is_urgent = !was_filling_up && IsFillingUp();
  if (!tick.notes.empty()) {
    // What a note points to may be freed soon, so it is read without delay.
    names_end_ = route().ring.ends().head.load();
    if (tick.header.time_ns - last_wake_for_notes_ns_ > kNoteWakeGapNs) {
      last_wake_for_notes_ns_ = tick.header.time_ns;
      is_urgent = true;
    }
  }
  if (is_urgent) WakeReader();
  return true;
}

// A module counts as sent only once its record is in the ring. So two threads
// may both send it, but no tick overtakes it.
void Channel::SendNewModules() {
  const uint32_t known = unwind::CountKnownModules();
  if (known == modules_sent_.load(std::memory_order_acquire)) [[likely]]
    return;
  for (uint32_t index = 0; index < unwind::ModuleIndexLimit(); ++index) {
    const unwind::Module* module = unwind::KnownModule(index);
    std::atomic<uint64_t>& bits = sent_module_bits_[index / 64];
    if (module == nullptr || (bits >> index % 64 & 1) != 0) continue;
    if (!PushModuleRecord(route().ring, *module)) return;
    bits |= uint64_t{1} << index % 64;
  }
  modules_sent_ = known;
  names_end_ = route().ring.ends().head.load();
  // Its file may be removed soon.
  if (board_ != nullptr) WakeReader();
}

void Channel::WakeReader() const {
  if (std::atomic<uint32_t>* bell = route().bell) {
    ++*bell;
    FutexWakeAll(*bell);
  } else if (board_ != nullptr) {
    FutexWakeAll(board_->bell);
  }
}

bool Channel::HasUnreadNames() const {
  return header_ != nullptr && route().ring.ends().tail < names_end_;
}

}  // namespace tickwell
