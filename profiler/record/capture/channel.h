// A Channel is the writing end of a stream. A process has two, which are
// sampled independently: one for the profiles that it starts itself, and one
// for `tickwell record`.
//
// Threads: one at a time opens, routes and closes it; any writes.
// A channel that is all zeros is closed. The kernel zeroes record's in every
// child process, which does not have its memory.

#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "profiler/record/os/linux_clock.h"
#include "profiler/record/stream/stream.h"
#include "profiler/unwind/modules.h"

namespace tickwell {

enum class ChannelId : uint8_t { kOwn, kRecord };
inline constexpr ChannelId kChannelIds[] = {ChannelId::kOwn,
                                            ChannelId::kRecord};
static_assert(std::size(kChannelIds) == kClockOwners);

// Where records go.
struct Route {
  Ring ring;
  // The futex of a reader in this process; else the board's is used.
  std::atomic<uint32_t>* bell = nullptr;
};

class Channel {
 public:
  SIGNAL_SAFE static Channel& Of(ChannelId id);
  // Has the kernel close record's channel in children. False if it cannot.
  static bool CloseInChildren();

  // `board` is null for a reader in this process.
  void Open(StreamHeader& header, const preload::Board* board);
  // A writer may still be using the route before this one.
  void SetRoute(const Route& route);
  // The memory must stay mapped.
  SIGNAL_SAFE void Close() { header_ = nullptr; }

  // Null if it is closed.
  SIGNAL_SAFE StreamHeader* header() const { return header_; }
  SIGNAL_SAFE const preload::Board* board() const { return board_; }
  SIGNAL_SAFE const Route& route() const { return routes_[route_]; }
  SIGNAL_SAFE ChannelId id() const;

  // Whether samples are wanted now. They are not between a toggle's windows.
  SIGNAL_SAFE bool is_on() const {
    return header_ != nullptr &&
           (board_ == nullptr || (board_->is_on != 0 && !board_->is_over()));
  }
  SIGNAL_SAFE void Add(Count count, uint64_t amount = 1) const {
    if (StreamHeader* open = header_) open->counts.Add(count, amount);
  }
  // Returns false if there is no room, and leaves that to the caller to count.
  SIGNAL_SAFE bool Send(const CapturedTick& tick);
  // For a small record. One that finds no room is counted.
  template <typename Fixed>
  SIGNAL_SAFE void Send(RecordKind kind, const Fixed& record) const {
    if (header_ != nullptr && !PushFixed(route().ring, kind, record))
      Add(Count::kEventsDropped);
  }
  // Before any record with native frames.
  SIGNAL_SAFE void SendNewModules();

  SIGNAL_SAFE void WakeReader() const;
  SIGNAL_SAFE bool IsFillingUp() const {
    return route().ring.used_bytes() > route().ring.size() / 4;
  }
  // Whether the reader has yet to see a note or a module, which it can name
  // best while this process lives.
  SIGNAL_SAFE bool HasUnreadNames() const;

  std::atomic<int> signal = 0;
  std::atomic<uint32_t> overhead_percent = 0;
  std::atomic<bool> takes_allocations = false;
  std::atomic<bool> takes_locks = false;
  std::atomic<bool> takes_tasks = false;

 private:
  std::atomic<StreamHeader*> header_ = nullptr;
  const preload::Board* board_ = nullptr;
  std::atomic<uint32_t> modules_sent_ = 0;
  std::atomic<uint32_t> route_ = 0;
  std::array<Route, 2> routes_ = {};
  std::atomic<uint64_t> names_end_ = 0;
  std::atomic<int64_t> last_wake_for_notes_ns_ = 0;
  std::array<std::atomic<uint64_t>, unwind::kMaxModules / 64 + 1>
      sent_module_bits_ = {};
};

SIGNAL_SAFE inline ClockPeriods PeriodsOn(const preload::Board& board) {
  return {board.timer_period_ns, board.perf_period_ns};
}

SIGNAL_SAFE inline void CountInEveryChannel(Count count) {
  for (const ChannelId id : kChannelIds) Channel::Of(id).Add(count);
}

}  // namespace tickwell
