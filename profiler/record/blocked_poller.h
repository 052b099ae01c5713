// BlockedPoller runs a WallSampler over every thread, as often as its cost
// allows.
//
// Threads: one of the library's own.

#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "profiler/record/capture/wall_sampler.h"
#include "profiler/record/own_stream.h"

namespace tickwell {

class BlockedPoller {
 public:
  // `post_mutex` keeps a function from being retired while it is read.
  BlockedPoller(ChannelId channel, OwnStream& stream, std::mutex& post_mutex)
      : channel_(Channel::Of(channel)),
        stream_(stream),
        post_mutex_(post_mutex) {}

  // Does nothing before next_poll_ns(), unless `is_last`.
  void Poll(const Sampling& sampling, bool is_last = false) {
    const int64_t now_ns = NowNs();
    if (now_ns < next_poll_ns_ && !is_last) return;
    const int64_t period_ns = sampling.period_ns();
    next_poll_ns_ = now_ns + kLongestRetryNs;  // If memory runs out.
    if (!sampler_) {
      sampler_.emplace(
          channel_, sampling.max_depth,
          WallSampler::Vms{post_mutex_, stream_.mutex(), stream_.vms()});
    }
    const int64_t cpu_before_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
    sampler_->PollThreads(period_ns, is_last);
    if (channel_.id() == ChannelId::kOwn) {
      const std::lock_guard lock(stream_.mutex());
      stream_.Drain();
    }
    const int64_t cost_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    next_poll_ns_ =
        now_ns + std::max({period_ns, cost_ns * 100 / sampling.overhead_percent,
                           sampler_->next_round_ns() - now_ns});
  }

  void Stop() {
    sampler_.reset();
    next_poll_ns_ = 0;
  }
  // In a forked child, where a poll may have been under way.
  void Abandon() {
    new (&sampler_) std::optional<WallSampler>();
    next_poll_ns_ = 0;
  }

  int64_t next_poll_ns() const {
    return next_poll_ns_ != 0 ? next_poll_ns_ : INT64_MAX;
  }

 private:
  static constexpr int64_t kLongestRetryNs = 100 * kMillisecondNs;

  Channel& channel_;
  OwnStream& stream_;
  std::mutex& post_mutex_;
  std::optional<WallSampler> sampler_;
  int64_t next_poll_ns_ = 0;
};

}  // namespace tickwell
