#include "profiler/record/sampler.h"

#include "profiler/record/call_on_stack.h"
#include "profiler/record/collector_thread.h"
#include "profiler/record/linux_system.h"
#include "profiler/record/stack_capture.h"

namespace tickwell {
namespace {

constexpr int64_t kNoteWakeGapNs = 10 * kMillisecondNs;

struct SampleJob {
  ThreadState& thread;
  SampleBuffers& buffers;
  const SampleRequest& request;
};

SIGNAL_SAFE bool Deliver(SampleBuffers& buffers, const Tick& tick) {
  const bool was_half_full = buffers.ring.IsHalfFull();
  const bool pushed = buffers.ring.Push(tick);
  if (!pushed && !tick.notes.empty()) buffers.notes->Forget();
  // What a note points to may be freed soon, so it is read without delay.
  const bool notes_are_due =
      !tick.notes.empty() &&
      tick.header.time_ns - buffers.last_wake_for_notes_ns > kNoteWakeGapNs;
  if (notes_are_due) buffers.last_wake_for_notes_ns = tick.header.time_ns;
  if (notes_are_due || (!was_half_full && buffers.ring.IsHalfFull())) {
    WakeCollector();
  }
  return pushed;
}

SIGNAL_SAFE int64_t TakeSkipped(ThreadState& thread) {
  return thread.skipped_ns == 0 ? 0 : thread.skipped_ns.exchange(0);
}

SIGNAL_SAFE void CaptureTick(const SampleJob& job, int64_t time_ns) {
  const auto& [thread, buffers, request] = job;
  const unwind::Registers registers =
      request.context ? unwind::RegistersOf(*request.context)
                      : request.registers;
  auto reader = unwind::SafeReader::ForSample(buffers.page_copies);
  TrustStack(thread, registers.sp, reader);
  const bool is_allocation = request.source == TickSource::kAllocation;
  StackCapture capture(
      {.occasion = is_allocation ? TW_WALK_IN_ALLOCATION : TW_WALK_IN_HANDLER,
       .vm_state = thread.api.vm_state,
       .ucontext = request.context,
       .thread_id = static_cast<uint64_t>(thread.tid)},
      buffers, reader, thread.counts);
  capture.AddNative(request.context
                        ? unwind::Walk(*request.context, reader,
                                       *buffers.walk_memory, buffers.unwound)
                        : unwind::Walk(registers, reader, *buffers.walk_memory,
                                       buffers.unwound));
  capture.AddStacks(thread.stacks.innermost());
  const Tick tick = capture.Finish(
      {.time_ns = time_ns,
       .weight_ns = is_allocation ? 0 : request.weight_ns + TakeSkipped(thread),
       .block = request.block,
       .source = request.source});
  if (!Deliver(buffers, tick)) thread.counts.Add(Count::kRingFull);
}

SIGNAL_SAFE void Skip(ThreadState& thread, const SampleRequest& request,
                      Count reason) {
  thread.counts.Add(reason);
  thread.skipped_ns += request.weight_ns;
}

SIGNAL_SAFE void CaptureWithinBudget(void* argument) {
  const SampleJob& job = *static_cast<const SampleJob*>(argument);
  OverheadBudget& budget = job.thread.budget;
  if (!budget.Admit(job.request.weight_ns, job.thread.overhead_percent)) {
    return Skip(job.thread, job.request, Count::kThrottled);
  }
  const int64_t now_ns = NowNs();
  const bool exact = budget.wants_cpu_clock();
  const clockid_t clock = exact ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  const int64_t start_ns = exact ? ReadClock(clock) : now_ns;
  CaptureTick(job, now_ns);
  budget.Charge(ReadClock(clock) - start_ns);
}

}  // namespace

void TrustStack(const ThreadState& thread, uintptr_t sp,
                unwind::SafeReader& reader) {
  for (const StackView* stack = thread.stacks.innermost(); stack != nullptr;
       stack = stack->outer) {
    if (stack->fiber.Contains(sp)) return reader.Trust({sp, stack->fiber.end});
  }
  if (thread.native_stack.Contains(sp)) {
    reader.Trust({sp, thread.native_stack.end});
  }
}

bool TakeSample(ThreadState& thread, const SampleRequest& request) {
  const int ticks = request.source == TickSource::kAllocation ? 0 : 1;
  if (thread.is_busy.exchange(true)) {
    thread.counts.Add(Count::kTicks, ticks);
    Skip(thread, request, Count::kThreadBusy);
    return false;
  }
  bool is_filling_up = false;
  if (SampleBuffers* buffers = thread.buffers) {
    thread.counts.Add(Count::kTicks, ticks);
    SampleJob job = {thread, *buffers, request};
    if (request.source == TickSource::kClock) {
      TickwellCallOnStack(&job, CaptureWithinBudget,
                          buffers->handler_stack_top);
    } else {
      // A runtime's own sampler sets its own pace. It may be on an alternate
      // stack with signals unblocked, which one of them would overwrite if the
      // thread left it.
      CaptureTick(job, NowNs());
      is_filling_up = buffers->ring.IsHalfFull();
    }
  }
  thread.is_busy.store(false, std::memory_order_release);
  return is_filling_up;
}

void ReachSafepoint(ThreadState& thread, const StackView& stack) {
  if (!__atomic_load_n(&stack.wants_safepoint, __ATOMIC_RELAXED) ||
      thread.is_busy.exchange(true)) {
    return;
  }
  __atomic_store_n(&stack.wants_safepoint, false, __ATOMIC_RELAXED);
  if (SampleBuffers* buffers = thread.buffers) {
    auto reader = unwind::SafeReader::ForSample(buffers->page_copies);
    StackCapture capture({.occasion = TW_WALK_IN_SAFEPOINT,
                          .vm_state = thread.api.vm_state,
                          .thread_id = static_cast<uint64_t>(thread.tid)},
                         *buffers, reader, thread.counts);
    capture.AddWalked(stack);
    const Tick answer = capture.Finish({.time_ns = NowNs(),
                                        .safepoint_stack = stack.serial,
                                        .source = TickSource::kSafepoint});
    // If this is lost, the waiting ticks time out and are counted then.
    Deliver(*buffers, answer);
  }
  thread.is_busy.store(false, std::memory_order_release);
}

}  // namespace tickwell
