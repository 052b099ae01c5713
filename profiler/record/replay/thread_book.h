// ThreadBook holds what replay remembers of each living thread: its name, and
// where it was last found blocked.
//
// Threads: one at a time.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "profiler/record/tree/session.h"

namespace tickwell {

class ThreadBook {
 public:
  using OnRename = std::function<void(const ThreadIdentity&)>;
  ThreadBook(HostAccess& host, OnRename on_rename)
      : host_(host), on_rename_(std::move(on_rename)) {}

  // The system is asked for the name less and less often. Valid until the next
  // call.
  const ThreadIdentity& Identify(ThreadKey key, int64_t now_ns);
  void Apply(NameThread event);
  void RefreshNames();
  // `last_name` is the system's, and may be empty.
  void End(uint64_t serial, std::string_view last_name);
  // Keeps only the names that threads were given.
  void ForgetSampledThreads() { sampled_ = {}; }

  void KeepBlocked(const Tick& tick);
  // Gives the tick the frames and label owners that were kept. Returns false if
  // the thread has ended since.
  bool RecallBlocked(Tick& tick);

  void Repeat(EventSink sink) const;

 private:
  struct Sampled {
    ThreadIdentity identity;
    int64_t next_name_check_ns = 0;
    int64_t name_check_gap_ns = 0;
    std::vector<RawFrame> blocked_frames;
    std::vector<LabelOwner> blocked_label_owners;
  };

  Sampled& Find(ThreadKey key);
  void Refresh(ThreadIdentity& thread);
  void Rename(ThreadIdentity& thread, std::string_view name);

  HostAccess& host_;
  OnRename on_rename_;
  Map<uint64_t, std::unique_ptr<Sampled>, "sampled threads"> sampled_;
  Map<uint64_t, std::string, "thread names"> given_names_;
  ThreadIdentity stranger_;
};

}  // namespace tickwell
