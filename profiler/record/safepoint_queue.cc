#include "profiler/record/safepoint_queue.h"

namespace tickwell {

void SafepointQueue::Hold(const ThreadIdentity& thread, const Tick& tick) {
  held_.push_back({&thread,
                   tick.header,
                   {tick.frames.begin(), tick.frames.end()},
                   {tick.label_owners.begin(), tick.label_owners.end()}});
  // A VM often moves code, and frees functions, on its way to the safepoint.
  std::vector<TickFrame>& frames = held_.back().frames;
  try {
    for (TickFrame& frame : frames) frame.raw = registry_.Pin(frame.raw);
  } catch (const std::bad_alloc&) {
    for (const TickFrame& frame : frames) registry_.Unpin(frame.raw);
    held_.pop_back();
    throw;
  }
}

template <typename Predicate, typename Deliver>
void SafepointQueue::ReleaseIf(Predicate is_due, Deliver deliver) {
  std::erase_if(held_, [&](const Held& held) {
    if (!is_due(held)) return false;
    // Nothing may be thrown through erase_if: the ticks that it has passed
    // would stay in the queue with their code unpinned.
    try {
      deliver(held);
    } catch (const std::bad_alloc&) {
      ProcessCounts().Add(Count::kOutOfMemory);
    }
    for (const TickFrame& frame : held.frames) registry_.Unpin(frame.raw);
    return true;
  });
}

void SafepointQueue::Complete(const Tick& answer, uint32_t max_depth) {
  const auto is_answered = [&](const Held& held) {
    return held.header.safepoint_stack == answer.header.safepoint_stack;
  };
  ReleaseIf(is_answered, [&](const Held& held) {
    merged_.resize(held.frames.size() + answer.frames.size());
    Interleave(held.frames, answer.frames, merged_);
    if (merged_.size() > max_depth) {
      const TickFrame cut = RemarkFrame(Remark::kTruncated, kPlaceAtRoot);
      if (held.frames.empty() || held.frames.back().raw != cut.raw) {
        ProcessCounts().Add(Count::kTruncated);
      }
      merged_.resize(max_depth);
      merged_.push_back(cut);
    }
    std::vector<LabelOwner> owners(answer.label_owners.begin(),
                                   answer.label_owners.end());
    owners.insert(owners.end(), held.label_owners.begin(),
                  held.label_owners.end());
    sink_(*held.thread,
          {.header = held.header, .frames = merged_, .label_owners = owners});
  });
}

template <typename Predicate>
void SafepointQueue::GiveUpIf(Predicate is_hopeless) {
  ReleaseIf(is_hopeless, [&](const Held& held) {
    ProcessCounts().Add(Count::kSafepointMissed);
    sink_(*held.thread, {.header = held.header,
                         .frames = held.frames,
                         .label_owners = held.label_owners});
  });
}

void SafepointQueue::GiveUpOn(const ThreadIdentity& thread) {
  GiveUpIf([&](const Held& held) { return held.thread == &thread; });
}

void SafepointQueue::GiveUpBefore(int64_t time_ns) {
  GiveUpIf([=](const Held& held) { return held.header.time_ns < time_ns; });
}

}  // namespace tickwell
