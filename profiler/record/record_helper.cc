#include "profiler/record/record_helper.h"

#include "profiler/record/guest.h"
#include "profiler/unwind/upkeep.h"

namespace tickwell {
namespace {

// What a killed process can lose of the ticks that wait in a relay.
constexpr int64_t kForwardGapNs = 8 * kMillisecondNs;
constexpr int64_t kHostCheckGapNs = 100 * kMillisecondNs;
constexpr int64_t kHostCheckShare = 1000;

}  // namespace

void RecordHelper::RelayIfNeeded() {
  if (relay_ != nullptr || !guest::IsRecorded() ||
      !stream_.vms().AnyIsDescribedByHost()) {
    return;
  }
  relay_ = std::make_unique<Relay>(threads_.for_record.bell());
  has_relay_ = true;
}

bool RecordHelper::Forward() {
  if (relay_ != nullptr) relay_->Forward(stream_.vms());
  return relay_ != nullptr;
}

bool RecordHelper::MustReadBlockedThreads() {
  const Channel& channel = Channel::Of(ChannelId::kRecord);
  StreamHeader* header = channel.header();
  if (header == nullptr || !channel.board()->modes.wall) return false;
  if (stream_.vms().has_had_foreign()) header->is_read_from_outside = 0;
  return header->is_read_from_outside == 0;
}

Status RecordHelper::Start() {
  if (is_started_ || !guest::IsRecorded() ||
      (!MustReadBlockedThreads() && !has_relay_)) {
    return {};
  }
  wants_to_stop_ = false;
  reported_cpu_ns_ = 0;
  Status started =
      threads_.for_record.Start([this](bool woken) { return Step(woken); });
  is_started_ = started.has_value();
  return started;
}

void RecordHelper::Stop() {
  if (!std::exchange(is_started_, false)) return;
  wants_to_stop_ = true;
  threads_.for_record.Sync();
  threads_.for_record.Join();
}

void RecordHelper::ForgetAfterFork() {
  threads_.for_record.ForgetAfterFork();
  blocked_.Abandon();
  relay_ = nullptr;
  has_relay_ = is_started_ = false;
}

std::optional<int64_t> RecordHelper::Step(bool is_urgent) {
  const Channel& channel = Channel::Of(ChannelId::kRecord);
  const preload::Board& board = *channel.board();
  const int64_t now_ns = NowNs();
  bool ends = wants_to_stop_ || !guest::IsRecorded();
  try {
    if (!ends && now_ns >= next_check_ns_) {
      next_check_ns_ = now_ns + kHostCheckGapNs;
      const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
      ThreadTable::Get().Scan(threads_.tids());
      unwind::Maintain();
      ends = !ThreadTable::Get().AnyHostThreadRemains(threads_.tids(), true);
      // Nearly all threads register themselves, so many can be listed seldom.
      next_check_ns_ =
          now_ns +
          std::clamp(kHostCheckShare *
                         (ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns),
                     kHostCheckGapNs, kSecondNs);
    }
    if (guest::IsRecorded() && MustReadBlockedThreads() && board.is_on != 0) {
      blocked_.Poll({.engine = Engine::kPerf,
                     .periods = PeriodsOn(board),
                     .max_depth = board.max_depth,
                     .overhead_percent = channel.overhead_percent},
                    is_urgent);
    } else {
      blocked_.Stop();
    }
  } catch (const std::bad_alloc&) {
    channel.Add(Count::kOutOfMemory);
  }
  const std::lock_guard lock(stream_.mutex());
  const bool forwards = Forward();
  if (StreamHeader* header = channel.header()) {
    const int64_t cpu_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
    header->helper_cpu_ns += cpu_ns - std::exchange(reported_cpu_ns_, cpu_ns);
  }
  if (ends) {
    blocked_.Stop();
    return std::nullopt;
  }
  return std::min(blocked_.next_poll_ns(),
                  forwards ? now_ns + kForwardGapNs : next_check_ns_);
}

}  // namespace tickwell
