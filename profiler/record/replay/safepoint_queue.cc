#include "profiler/record/replay/safepoint_queue.h"

namespace tickwell {

namespace {

std::vector<TickFrame> WithPlaces(const Tick& tick) {
  std::vector<TickFrame> frames(tick.places.size());
  for (size_t i = 0; i < frames.size(); ++i)
    frames[i] = {tick.frames[i], tick.places[i]};
  return frames;
}

}  // namespace

void SafepointQueue::Hold(const Tick& tick) {
  held_.push_back({tick.header,
                   WithPlaces(tick),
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
    CountingOutOfMemory(counts_, [&] { deliver(held); });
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
    merged_.resize(Interleave(held.frames, WithPlaces(answer), merged_));
    if (merged_.size() > max_depth) {
      const TickFrame cut = RemarkFrame(Remark::kTruncated, kPlaceAtRoot);
      if (held.frames.empty() || held.frames.back().raw != cut.raw) {
        ++counts_[Count::kTruncated];
      }
      merged_.resize(max_depth);
      merged_.push_back(cut);
    }
    std::vector<LabelOwner> owners(answer.label_owners.begin(),
                                   answer.label_owners.end());
    owners.insert(owners.end(), held.label_owners.begin(),
                  held.label_owners.end());
    Release(held.header, merged_, owners);
  });
}

template <typename Predicate>
void SafepointQueue::GiveUpIf(Predicate is_hopeless) {
  ReleaseIf(is_hopeless, [&](const Held& held) {
    ++counts_[Count::kSafepointMissed];
    Release(held.header, held.frames, held.label_owners);
  });
}

void SafepointQueue::Release(const TickHeader& header,
                             std::span<const TickFrame> frames,
                             std::span<const LabelOwner> label_owners) {
  released_.clear();
  for (const TickFrame& frame : frames) released_.push_back(frame.raw);
  sink_({.header = header, .frames = released_, .label_owners = label_owners});
}

void SafepointQueue::GiveUpOn(uint64_t thread_serial) {
  GiveUpIf([=](const Held& held) {
    return held.header.thread.serial == thread_serial;
  });
}

void SafepointQueue::GiveUpBefore(int64_t time_ns) {
  GiveUpIf([=](const Held& held) { return held.header.time_ns < time_ns; });
}

}  // namespace tickwell
