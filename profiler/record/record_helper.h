// RecordHelper is the thread that a host still needs under `tickwell record`
// for two things: calling a VM's own `describe`, and in wall mode reading the
// blocked threads that `tickwell` cannot.
//
// Threads: the Recorder's control lock guards starting and stopping.

#pragma once

#include "profiler/record/collector.h"
#include "profiler/record/relay.h"

namespace tickwell {

class RecordHelper {
 public:
  RecordHelper(OwnStream& stream, std::mutex& post_mutex,
               LibraryThreads& threads)
      : stream_(stream),
        threads_(threads),
        blocked_(ChannelId::kRecord, stream, post_mutex) {}

  // With both the post lock and the stream's.
  void RelayIfNeeded();
  // With the stream's lock. Returns false if there is no relay.
  bool Forward();

  // Does nothing if it is running, or has no work.
  Status Start();
  void Stop();
  void ForgetAfterFork();

 private:
  bool MustReadBlockedThreads();
  std::optional<int64_t> Step(bool is_urgent);

  OwnStream& stream_;
  LibraryThreads& threads_;
  BlockedPoller blocked_;
  std::unique_ptr<Relay> relay_;
  std::atomic<bool> has_relay_ = false;
  std::atomic<bool> wants_to_stop_ = false;
  bool is_started_ = false;
  int64_t next_check_ns_ = 0;
  int64_t reported_cpu_ns_ = 0;
};

}  // namespace tickwell
