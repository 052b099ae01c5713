#include "profiler/record/counters.h"

#include <new>

namespace tickwell {
namespace {

struct CountText {
  Count count;
  const char* name;
  const char* description;
  bool is_loss = true;
};

constexpr CountText kCountTexts[] = {
    {Count::kTicks, "ticks", "clock ticks that asked for a sample", false},
    {Count::kEmptyTicks, "empty_ticks",
     "timer signals beside perf that found no system time to carry", false},
    {Count::kSamples, "samples", "ticks that became samples", false},
    {Count::kReadCalls, "read_calls",
     "system calls made to check memory before reading it", false},
    {Count::kRingFull, "ring_full",
     "samples dropped because the collector fell behind"},
    {Count::kThrottled, "throttled",
     "ticks skipped to stay within the overhead limit; their time went to the "
     "next sample"},
    {Count::kThreadBusy, "thread_busy",
     "ticks that came while the thread was in a safepoint or another sample; "
     "their time went to the next sample"},
    {Count::kThreadUnknown, "thread_unknown",
     "ticks dropped because their thread was starting or ending"},
    {Count::kTruncated, "truncated",
     "stacks deeper than the limit; their leaf end is under [truncated]"},
    {Count::kUnwindFailed, "unwind_failed",
     "native stacks that could not be followed to their root; they are under "
     "[incomplete]"},
    {Count::kShadowStackFull, "shadow_stack_full",
     "stacks whose leaf end did not fit the shadow stack"},
    {Count::kWalkerDeclined, "walker_declined",
     "samples without script frames because the VM's stack could not be read"},
    {Count::kSafepointMissed, "safepoint_missed",
     "samples without script frames because no safepoint came in time"},
    {Count::kUnnamedFrames, "unnamed_frames",
     "frames whose id the runtime did not name; they show as [unknown]"},
    {Count::kBlockedUnreadable, "blocked_unreadable",
     "blocked threads whose stack could not be read; they show as [blocked]"},
    {Count::kThreadsOnTimer, "threads_on_timer",
     "threads sampled at the timer's lower rate because perf refused them"},
    {Count::kThreadsUnsampled, "threads_unsampled",
     "threads not sampled because the system had no timer or memory for them"},
    {Count::kOutOfMemory, "out_of_memory",
     "times that the collector dropped work for lack of memory"},
    {Count::kOverLimit, "over_limit",
     "samples whose stack did not fit the memory limit; they are under [over "
     "limit]"},
    {Count::kMarkersDropped, "markers_dropped",
     "markers that did not fit the memory limit"},
    {Count::kMistakes, "embedder_mistakes",
     "wrong calls by the runtime, such as an unbalanced pop or a move of "
     "unknown code"},
    {Count::kUnsampledCpuNs, "unsampled_cpu_ns", "CPU time that no sample saw"},
};
static_assert(std::size(kCountTexts) == kCountKinds);

struct MistakeHandler {
  void (*call)(void*, const char*);
  void* user;
  const MistakeHandler* earlier;  // Kept in reach of leak checkers.
};

constinit SharedCounts process_counts;
// Never freed, so that a report needs no lock.
constinit std::atomic<const MistakeHandler*> mistake_handler;
constinit std::atomic<const MistakeHandler*> last_made_handler;

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  for (size_t i = 0; i < kCountKinds; ++i) values[i] += other.values[i];
  return *this;
}

void SharedCounts::MoveInto(Counts& total) {
  for (size_t i = 0; i < kCountKinds; ++i) {
    if (values_[i].load(std::memory_order_relaxed) == 0) continue;
    total.values[i] += values_[i].exchange(0, std::memory_order_relaxed);
  }
}

SharedCounts& ProcessCounts() { return process_counts; }

std::vector<Counter> DescribeCounts(const Counts& counts) {
  std::vector<Counter> counters;
  for (const CountText& text : kCountTexts) {
    if (counts[text.count] == 0) continue;
    counters.push_back(
        {text.name, text.description, counts[text.count], text.is_loss});
  }
  return counters;
}

void SetMistakeHandler(void (*handler)(void*, const char*), void* user) {
  auto* next = handler == nullptr ? nullptr
                                  : new (std::nothrow)
                                        MistakeHandler{handler, user, nullptr};
  if (next != nullptr) next->earlier = last_made_handler.exchange(next);
  mistake_handler = next;
}

void ReportMistake(const char* message) {
  process_counts.Add(Count::kMistakes);
  const MistakeHandler* handler = mistake_handler;
  if (handler != nullptr) handler->call(handler->user, message);
}

}  // namespace tickwell
