#include "profiler/record/capture/sampler.h"

#include <csignal>

#include "profiler/record/capture/heap_owners.h"
#include "profiler/record/capture/stack_capture.h"
#include "profiler/record/os/call_on_stack.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

struct SampleJob {
  ThreadState& thread;
  Channel& channel;
  StreamHeader& header;
  Tap& tap;
  SampleBuffers& buffers;
  const SampleRequest& request;
};

// Lets `reader` read the thread's native stack directly, from `sp` up.
SIGNAL_SAFE void TrustStack(const ThreadState& thread, uintptr_t sp,
                            unwind::SafeReader& reader) {
  for (const StackView* stack = thread.stacks.innermost(); stack != nullptr;
       stack = stack->outer) {
    if (stack->fiber.Contains(sp)) return reader.Trust({sp, stack->fiber.end});
  }
  if (thread.native_stack.Contains(sp))
    reader.Trust({sp, thread.native_stack.end});
}

SIGNAL_SAFE bool Deliver(Channel& channel, SampleBuffers& buffers,
                         const CapturedTick& tick) {
  const bool is_sent = channel.Send(tick);
  if (!is_sent && !tick.notes.empty()) buffers.notes->Forget();
  return is_sent;
}

SIGNAL_SAFE int64_t TakeSkipped(Tap& tap) {
  return tap.skipped_ns == 0 ? 0 : tap.skipped_ns.exchange(0);
}

// The others' weights are their own, and are not made up for later.
SIGNAL_SAFE bool IsOfRunningTime(const SampleRequest& request) {
  return request.source == TickSource::kClock ||
         request.source == TickSource::kManual;
}

SIGNAL_SAFE uint32_t OccasionOf(const SampleRequest& request) {
  if (IsOfRunningTime(request)) return TW_WALK_IN_HANDLER;
  return request.task_stack != nullptr ? TW_WALK_SUSPENDED_TASK
                                       : TW_WALK_IN_ALLOCATION;
}

SIGNAL_SAFE unwind::WalkResult WalkNative(const SampleRequest& request,
                                          SampleBuffers& buffers,
                                          unwind::SafeReader& reader) {
  unwind::WalkMemory& memory = *buffers.walk_memory;
  const std::span<unwind::Frame> frames = buffers.unwound;
  if (request.context != nullptr)
    return unwind::Walk(*request.context, reader, memory, frames);
  // A function that ends by jumping to its release has left the stack. It shows
  // by returning to the same place from where it took the lock.
  const size_t kept =
      request.acquirer != nullptr && frames.size() > 2 &&
      request.acquirer->sp < request.registers.sp &&
      unwind::Walk(*request.acquirer, reader, memory, frames.first(2)).depth ==
          2 &&
      frames[1].sp == request.registers.sp &&
      unwind::AddressOf(frames[1].code) == request.registers.pc;
  const unwind::WalkResult rest =
      unwind::Walk(request.registers, reader, memory, frames.subspan(kept));
  return {kept + rest.depth, rest.end};
}

SIGNAL_SAFE void CaptureTick(const SampleJob& job, int64_t time_ns) {
  const auto& [thread, channel, header, tap, buffers, request] = job;
  auto reader = unwind::SafeReader::ForSample(buffers.page_copies);
  TrustStack(thread,
             request.context ? unwind::RegistersOf(*request.context).sp
                             : request.registers.sp,
             reader);

  StackCapture capture(
      {.occasion = OccasionOf(request),
       .vm_state = request.task_stack != nullptr ? uint32_t{TW_STATE_OTHER}
                                                 : thread.api.vm_state,
       .ucontext = request.context,
       .thread_id = thread.key.tid},
      buffers, reader, header.counts, header.note_generation);
  if (request.task_stack != nullptr) {
    capture.AddStack(*request.task_stack);
  } else {
    const unwind::WalkResult native = WalkNative(request, buffers, reader);
    if (request.block.serial >= SampledBlock::kMapBit &&
        IsLeftToHeapOwner(buffers.unwound.first(native.depth)))
      return header.counts.Add(Count::kBytesLeftToRuntime,
                               request.block.weight_bytes);
    capture.AddNative(native);
    capture.KnowThreadStack(thread.native_stack);
    capture.AddStacks(thread.stacks.innermost());
  }
  CapturedTick tick = capture.Finish(
      {.time_ns = time_ns,
       .weight_ns = request.weight_ns +
                    (IsOfRunningTime(request) ? TakeSkipped(tap) : 0),
       .thread = thread.key,
       .block = request.block,
       .subject = reinterpret_cast<uintptr_t>(request.subject),
       .source = request.source,
       .wait = request.wait});
  const uintptr_t hidden_below =
      thread.hidden_below.load(std::memory_order_relaxed);
  while (tick.frames.size() > 1 && !tick.frames[0].raw.is_script() &&
         tick.frames[0].place <= hidden_below) {
    tick.frames = tick.frames.subspan(1);
  }
  if (!Deliver(channel, buffers, tick)) header.counts.Add(Count::kRingFull);
}

SIGNAL_SAFE void Skip(Channel& channel, Tap& tap, const SampleRequest& request,
                      Count reason) {
  channel.Add(reason);
  if (IsOfRunningTime(request)) tap.skipped_ns += request.weight_ns;
}

SIGNAL_SAFE void CaptureWithinBudget(void* argument) {
  const SampleJob& job = *static_cast<const SampleJob*>(argument);
  OverheadBudget& budget = job.tap.budget;
  if (!budget.Admit(job.request.weight_ns, job.channel.overhead_percent)) {
    return Skip(job.channel, job.tap, job.request, Count::kThrottled);
  }
  const int64_t now_ns = NowNs();
  const bool exact = budget.wants_cpu_clock();
  const clockid_t clock = exact ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  const int64_t start_ns = exact ? ReadClock(clock) : now_ns;
  CaptureTick(job, now_ns);
  budget.Charge(ReadClock(clock) - start_ns);
}

SIGNAL_SAFE void CaptureNow(void* job) {
  CaptureTick(*static_cast<const SampleJob*>(job), NowNs());
}

SIGNAL_SAFE void AnswerAtSafepoint(ThreadState& thread, Channel& channel,
                                   const StackView& stack) {
  SampleBuffers* buffers = thread.tap(channel.id()).buffers;
  StreamHeader* header = channel.header();
  if (buffers == nullptr || header == nullptr) return;
  auto reader = unwind::SafeReader::ForSample(buffers->page_copies);
  StackCapture capture({.occasion = TW_WALK_IN_SAFEPOINT,
                        .vm_state = thread.api.vm_state,
                        .thread_id = thread.key.tid},
                       *buffers, reader, header->counts,
                       header->note_generation);
  capture.AddWalked(stack);
  // If this is lost, the waiting ticks time out and are counted then.
  Deliver(channel, *buffers,
          capture.Finish({.time_ns = NowNs(),
                          .thread = thread.key,
                          .safepoint_stack = stack.serial,
                          .source = TickSource::kSafepoint}));
}

}  // namespace

void TakeSample(ThreadState& thread, Channel& channel,
                const SampleRequest& request) {
  Tap& tap = thread.tap(channel.id());
  const int ticks = IsOfRunningTime(request) ? 1 : 0;
  if (thread.is_busy.exchange(true)) {
    channel.Add(Count::kTicks, ticks);
    return Skip(channel, tap, request, Count::kThreadBusy);
  }
  StreamHeader* header = channel.header();
  SampleBuffers* buffers = tap.buffers;
  if (header != nullptr && buffers != nullptr) {
    header->counts.Add(Count::kTicks, ticks);
    SampleJob job = {thread, channel, *header, tap, *buffers, request};
    if (request.source == TickSource::kClock) {
      TickwellCallOnStack(&job, CaptureWithinBudget,
                          buffers->handler_stack_top);
    } else if (request.leaves_stack) {
      TickwellCallOnStack(&job, CaptureNow, buffers->handler_stack_top);
    } else {
      // A runtime's own sampler sets its own pace. It may be on an alternate
      // stack with signals unblocked, which one of them would overwrite if the
      // thread left it.
      CaptureTick(job, NowNs());
    }
  } else if (request.source == TickSource::kClock) {
    channel.Add(Count::kTicks);
    channel.Add(Count::kThreadUnknown);
  }
  thread.is_busy.store(false, std::memory_order_release);
}

void TakeSampleInCall(ThreadState& thread, Channel& channel,
                      SampleRequest request) {
  constexpr uintptr_t kNeededStackBytes = 96 << 10;  // Walkers may use 64 KB.
  const uintptr_t sp = request.registers.sp;
  if (thread.native_stack.Contains(sp) &&
      sp - thread.native_stack.start >= kNeededStackBytes)
    return TakeSample(thread, channel, request);
  // A handler of the host's must not find its thread on our stack.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &earlier);
  request.leaves_stack = true;
  TakeSample(thread, channel, request);
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void ReachSafepoint(ThreadState& thread, const StackView& stack) {
  if (!__atomic_load_n(&stack.wants_safepoint, __ATOMIC_RELAXED) ||
      thread.is_busy.exchange(true)) {
    return;
  }
  __atomic_store_n(&stack.wants_safepoint, false, __ATOMIC_RELAXED);
  for (const ChannelId id : kChannelIds)
    AnswerAtSafepoint(thread, Channel::Of(id), stack);
  thread.is_busy.store(false, std::memory_order_release);
}

}  // namespace tickwell
