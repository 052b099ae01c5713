// EventQueue carries what runtimes report to the collector, in order and with
// the time, so that each tick is resolved against the code of its moment.
//
// Threads: any. The lock is held only to append or to swap.

#pragma once

#include <mutex>
#include <variant>
#include <vector>

#include "profiler/record/code_registry.h"
#include "profiler/record/label_book.h"
#include "profiler/record/linux_system.h"
#include "profiler/record/tick.h"

namespace tickwell {

// A stack that a runtime has walked itself.
struct HandedTick {
  uint64_t tid;
  TickHeader header;
  std::vector<TickFrame> frames;
};

struct AddMarker {
  uint64_t tid;
  std::string name;
  std::string detail;
  std::optional<int64_t> start_ns;  // None for an instant. It ends now.
};

struct FreeBlock {
  uint64_t serial;
};

struct Event {
  VmId vm;
  std::variant<CodeEvent, HandedTick, SetLabel, AddMarker, FreeBlock> what;
  int64_t time_ns = 0;
};

class EventQueue {
 public:
  struct Batch {
    std::vector<Event> events;
    int64_t until_ns;  // Every event before this time is here or was taken.
  };

  // Returns how many are waiting.
  size_t Push(Event event) {
    const std::lock_guard lock(mutex_);
    event.time_ns = NowNs();
    events_.push_back(std::move(event));
    return events_.size();
  }

  Batch Take() {
    const std::lock_guard lock(mutex_);
    return {std::exchange(events_, {}), NowNs()};
  }

  std::mutex& mutex_for_fork() { return mutex_; }

 private:
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace tickwell
