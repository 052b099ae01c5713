// SafepointQueue holds ticks until their VM reaches a safepoint and supplies
// the script frames. Threads: one at a time.

#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "profiler/record/code_registry.h"
#include "profiler/record/counters.h"
#include "profiler/record/session.h"
#include "profiler/record/tick.h"

namespace tickwell {

class SafepointQueue {
 public:
  using Sink = std::function<void(const ThreadIdentity&, const Tick&)>;

  SafepointQueue(CodeRegistry& registry, Sink sink)
      : registry_(registry), sink_(std::move(sink)) {}

  // `thread` must stay valid until the tick is released.
  void Hold(const ThreadIdentity& thread, const Tick& tick);
  // Releases the ticks that were waiting for `answer`.
  void Complete(const Tick& answer, uint32_t max_depth);
  // Releases, without script frames, the ticks of one thread or the older ones.
  void GiveUpOn(const ThreadIdentity& thread);
  void GiveUpBefore(int64_t time_ns);

 private:
  struct Held {
    const ThreadIdentity* thread;
    TickHeader header;
    std::vector<TickFrame> frames;
    std::vector<LabelOwner> label_owners;
  };

  template <typename Predicate>
  void GiveUpIf(Predicate is_hopeless);
  // Out of memory, a tick is dropped and counted.
  template <typename Predicate, typename Deliver>
  void ReleaseIf(Predicate is_due, Deliver deliver);

  CodeRegistry& registry_;
  Sink sink_;
  std::vector<Held> held_;
  std::vector<TickFrame> merged_;
};

}  // namespace tickwell
