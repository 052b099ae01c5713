#include "profiler/record/tree/count_texts.h"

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
     "clock signals that had no time to carry", false},
    {Count::kSamples, "samples", "ticks that became samples", false},
    {Count::kReadCalls, "read_calls",
     "system calls made to check memory before reading it", false},
    {Count::kRingFull, "ring_full",
     "samples dropped because the recorder fell behind"},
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
     "stacks deeper than the shadow stack; the frames left out show as "
     "[truncated]"},
    {Count::kWalkerDeclined, "walker_declined",
     "samples without script frames because the VM's stack could not be read"},
    {Count::kSafepointMissed, "safepoint_missed",
     "samples without script frames because no safepoint came in time"},
    {Count::kUnnamedFrames, "unnamed_frames",
     "frames whose id the runtime did not name; they show as [unknown]"},
    {Count::kBlockedUnreadable, "blocked_unreadable",
     "blocked threads whose stack could not be read; they show only what they "
     "wait for"},
    {Count::kInexact, "inexact",
     "samples without script frames because the thread ran on while it was "
     "read; they are under [inexact]"},
    {Count::kThreadsOnTimer, "threads_on_timer",
     "threads sampled at the timer's lower rate because perf refused them"},
    {Count::kThreadsUnsampled, "threads_unsampled",
     "threads not sampled because the system had no timer or memory for them"},
    {Count::kOutOfMemory, "out_of_memory",
     "times that the recorder dropped work for lack of memory"},
    {Count::kOverLimit, "over_limit",
     "samples whose stack did not fit the memory limit; they are under [over "
     "limit]"},
    {Count::kMarkersDropped, "markers_dropped",
     "markers that did not fit the memory limit"},
    {Count::kMistakes, "embedder_mistakes",
     "wrong calls by the runtime, such as an unbalanced pop or a move of "
     "unknown code"},
    {Count::kStrayAddresses, "stray_stack_addresses",
     "frames that a walker placed outside the thread's stack; they are shown "
     "with the frame that they called"},
    {Count::kDeoptimizationsDropped, "deoptimizations_dropped",
     "deoptimizations left out of the list, which holds 1,000 pairs of "
     "function and reason"},
    {Count::kEventsDropped, "events_dropped",
     "reports of code, labels, markers, tasks or frees dropped because the "
     "recorder fell behind; some names may be missing"},
    {Count::kDamagedRecords, "damaged_records",
     "records that a process left unfinished or damaged"},
    {Count::kStrangers, "strangers",
     "connections refused because they were not from the command's processes"},
    {Count::kBlocksUntracked, "blocks_untracked",
     "sampled blocks that count as freed at once, because too many were live; "
     "raise --alloc-interval"},
    {Count::kBytesLeftToRuntime, "bytes_left_to_runtime",
     "bytes of malloc, new and mmap left out, because the binary that asked "
     "for them reports its own blocks",
     false},
    {Count::kUnsampledCpuNs, "unsampled_cpu_ns", "CPU time that no sample saw"},
};
static_assert(std::size(kCountTexts) == kCountKinds);

}  // namespace

std::vector<Counter> DescribeCounts(const Counts& counts) {
  std::vector<Counter> counters;
  for (const CountText& text : kCountTexts) {
    if (counts[text.count] == 0) continue;
    counters.push_back(
        {text.name, text.description, counts[text.count], text.is_loss});
  }
  return counters;
}

}  // namespace tickwell
