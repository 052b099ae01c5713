#include "profiler/record/wall_sampler.h"

#include <algorithm>

#include "profiler/record/stack_capture.h"

namespace tickwell {
namespace {

// Polls that miss a short sleep leave time unpaid for the next one to claim.
constexpr int64_t kMaxUnpaidPeriods = 8;
// Bounds the walk of a chain that its thread is changing.
constexpr size_t kMaxBlockedStacks = 1024;

int64_t CpuTimeOf(const ThreadState& thread) {
  return ReadClock(ThreadCpuClock(thread.tid, CpuClock::kExact));
}

}  // namespace

WallSampler::WallSampler(CodeRegistry& registry, Dispatcher& dispatcher,
                         uint32_t max_depth)
    : registry_(registry),
      dispatcher_(dispatcher),
      buffers_(SampleBuffers::Create(max_depth)) {
  if (buffers_ == nullptr) throw std::bad_alloc();
}

void WallSampler::Poll(const std::vector<ThreadState*>& threads,
                       int64_t period_ns) {
  for (ThreadState* thread : threads) Poll(*thread, period_ns);
}

void WallSampler::Poll(ThreadState& thread, int64_t period_ns) {
  const int64_t cpu_ns = CpuTimeOf(thread);
  if (cpu_ns < 0) return;
  const int64_t now_ns = NowNs();
  Watch& watch =
      watches_.try_emplace(thread.identity.serial, Watch{now_ns, cpu_ns})
          .first->second;
  const int64_t elapsed_ns = now_ns - std::exchange(watch.wall_ns, now_ns);
  const int64_t ran_ns = cpu_ns - std::exchange(watch.cpu_ns, cpu_ns);
  watch.unpaid_ns += elapsed_ns - ran_ns;

  const bool has_not_moved = watch.is_blocked && ran_ns == 0;
  if (!has_not_moved) {
    watch.label_owners.clear();
    watch.is_blocked = watch.unpaid_ns > period_ns / 4 && Look(thread, watch);
  }
  TickHeader header = {.time_ns = now_ns};
  if (watch.is_blocked) {
    header.weight_ns = std::min(elapsed_ns, watch.unpaid_ns);
    header.vm_state = watch.vm_state;
  } else {
    header.weight_ns = watch.unpaid_ns - kMaxUnpaidPeriods * period_ns;
    header.vm_state = thread.api.vm_state;
    if (header.weight_ns < period_ns) return;
  }
  if (header.weight_ns <= 0) return;
  watch.unpaid_ns -= header.weight_ns;
  const ThreadIdentity& identity =
      has_not_moved ? thread.identity : dispatcher_.Identify(thread, now_ns);
  const Tick tick = {
      .header = header,
      .frames = watch.frames,
      .labels = dispatcher_.labels().Find(watch.label_owners, identity.serial)};
  for (Session* session : dispatcher_.sessions()) {
    if (watch.is_blocked) {
      session->AddBlocked(identity, tick, has_not_moved);
    } else {
      session->AddWaitForCpu(identity, tick);
    }
  }
}

bool WallSampler::Look(ThreadState& thread, Watch& watch) {
  const ThreadPosition position = ReadThreadPosition(thread.tid);
  if (position.state == ThreadPosition::kRunnable) return false;
  watch.vm_state = thread.api.vm_state;
  if (position.pc == 0) {
    ProcessCounts().Add(Count::kBlockedUnreadable);
    watch.frames = {RemarkFrame(Remark::kBlocked, 0)};
    return CpuTimeOf(thread) == watch.cpu_ns;
  }
  unwind::SafeReader reader(buffers_->page_copies);
  SharedCounts counts;
  StackCapture capture({.occasion = TW_WALK_BLOCKED_THREAD,
                        .vm_state = watch.vm_state,
                        .thread_id = static_cast<uint64_t>(thread.tid)},
                       *buffers_, reader, counts);
  capture.AddNative(unwind::WalkBlocked(position.pc, position.sp, reader,
                                        *buffers_->walk_memory,
                                        buffers_->unwound));
  capture.AddStacks(CopyStacks(thread, reader));
  const Tick tick = capture.Finish({});
  // What was read of a thread that has since run may be torn.
  if (CpuTimeOf(thread) != watch.cpu_ns) {
    if (!tick.notes.empty()) buffers_->notes->Forget();
    return false;
  }
  registry_.ReadNotes(tick.notes);
  Counts cuts;
  counts.MoveInto(cuts);
  for (Session* session : dispatcher_.sessions()) {
    if (session->options().wall) session->AddCounts(cuts);
  }
  watch.vm_state = tick.header.vm_state;
  watch.frames.assign(tick.frames.begin(), tick.frames.end());
  watch.label_owners.assign(tick.label_owners.begin(), tick.label_owners.end());
  return true;
}

const StackView* WallSampler::CopyStacks(const ThreadState& thread,
                                         unwind::SafeReader& reader) {
  stacks_.clear();
  StackView stack;
  for (const StackView* next = thread.stacks.innermost();
       next != nullptr && stacks_.size() < kMaxBlockedStacks &&
       reader.Read(reinterpret_cast<uintptr_t>(next), &stack);
       next = stack.outer) {
    // The copy may be of freed memory, so it is never trusted with a call.
    const tw_vm_options* vm = registry_.FindVm(stack.vm);
    if (vm == nullptr) break;
    stack.walk = stack.walk != nullptr ? vm->walk : nullptr;
    stack.user = vm->user;
    stacks_.push_back(stack);
  }
  const StackView* outer = nullptr;
  for (auto copy = stacks_.rbegin(); copy != stacks_.rend(); ++copy) {
    copy->outer = std::exchange(outer, &*copy);
  }
  return outer;
}

}  // namespace tickwell
