// SafepointQueue holds ticks until their VM reaches a safepoint and supplies
// the script frames. Threads: one at a time.

#pragma once

#include <functional>
#include <vector>

#include "profiler/record/stream/counters.h"
#include "profiler/record/tree/session.h"

namespace tickwell {

class SafepointQueue {
 public:
  using Sink = std::function<void(const Tick&)>;
  SafepointQueue(CodeRegistry& registry, Counts& counts, Sink sink)
      : registry_(registry), counts_(counts), sink_(std::move(sink)) {}

  void Hold(const Tick& tick);
  // Releases the ticks that were waiting for `answer`.
  void Complete(const Tick& answer, uint32_t max_depth);
  // Releases, without script frames, the ticks of one thread or the older ones.
  void GiveUpOn(uint64_t thread_serial);
  void GiveUpBefore(int64_t time_ns);

 private:
  struct Held {
    TickHeader header;
    std::vector<TickFrame> frames;
    std::vector<LabelOwner> label_owners;
  };

  template <typename Predicate>
  void GiveUpIf(Predicate is_hopeless);
  // Out of memory, a tick is dropped and counted.
  template <typename Predicate, typename Deliver>
  void ReleaseIf(Predicate is_due, Deliver deliver);
  void Release(const TickHeader& header, std::span<const TickFrame> frames,
               std::span<const LabelOwner> label_owners);

  CodeRegistry& registry_;
  Counts& counts_;
  Sink sink_;
  std::vector<Held> held_;
  std::vector<TickFrame> merged_;
  std::vector<RawFrame> released_;
};

}  // namespace tickwell
