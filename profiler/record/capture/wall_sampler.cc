#include "profiler/record/capture/wall_sampler.h"

#include <algorithm>

#include "profiler/record/capture/stack_capture.h"

namespace tickwell {
namespace {

// Polls that miss a short sleep leave time unpaid for the next one to claim.
constexpr int64_t kMaxUnpaidPeriods = 8;
// Bounds the walk of a chain that its thread is changing.
constexpr size_t kMaxBlockedStacks = 1024;

int64_t CpuTimeOf(const ListedThread& thread) {
  return ReadClock(ThreadCpuClock(thread.key.tid, CpuClock::kExact));
}

}  // namespace

WallSampler::WallSampler(Channel& channel, uint32_t max_depth)
    : channel_(channel), buffers_(SampleBuffers::Create(max_depth)) {
  if (buffers_ == nullptr) throw std::bad_alloc();
}

void WallSampler::Poll(const ListedThread& thread, const VmTable& vms,
                       int64_t period_ns) {
  const int64_t cpu_ns = CpuTimeOf(thread);
  if (cpu_ns < 0) return;
  const int64_t now_ns = NowNs();
  Watch& watch = watches_.try_emplace(thread.key.serial, Watch{now_ns, cpu_ns})
                     .first->second;
  watch.was_polled = true;
  const int64_t elapsed_ns = now_ns - std::exchange(watch.wall_ns, now_ns);
  const int64_t ran_ns = cpu_ns - std::exchange(watch.cpu_ns, cpu_ns);
  watch.unpaid_ns += elapsed_ns - ran_ns;

  std::optional<CapturedTick> blocked;
  if (watch.is_blocked && ran_ns == 0) {
    blocked = {
        {.vm_state = watch.vm_state, .source = TickSource::kStillBlocked}};
  } else if (watch.unpaid_ns > period_ns / 4) {
    blocked = Look(thread, vms, watch);
  }
  CapturedTick tick =
      blocked.value_or(CapturedTick{{.vm_state = thread.state->api.vm_state,
                                     .source = TickSource::kWaitingForCpu}});
  TickHeader& header = tick.header;
  header.time_ns = now_ns;
  header.thread = thread.key;
  header.weight_ns = blocked
                         ? std::clamp<int64_t>(watch.unpaid_ns, 0, elapsed_ns)
                         : watch.unpaid_ns - kMaxUnpaidPeriods * period_ns;
  watch.is_blocked = false;
  if (!blocked && header.weight_ns < period_ns) return;
  // If the ring is full, the time stays unpaid and the stack is read again.
  if (!channel_.Send(tick)) return buffers_->notes->Forget();
  watch.unpaid_ns -= header.weight_ns;
  watch.is_blocked = blocked.has_value();
  watch.vm_state = header.vm_state;
}

void WallSampler::EndRound() {
  erase_if(watches_, [](const auto& row) { return !row.second.was_polled; });
  for (auto& [serial, watch] : watches_) watch.was_polled = false;
}

std::optional<CapturedTick> WallSampler::Look(const ListedThread& thread,
                                              const VmTable& vms,
                                              const Watch& watch) {
  const ThreadPosition position = ReadThreadPosition(thread.key.tid);
  StreamHeader* header = channel_.header();
  if (position.state == ThreadPosition::kRunnable || header == nullptr)
    return std::nullopt;
  const uint32_t vm_state = thread.state->api.vm_state;
  SharedCounts counts;
  CapturedTick tick;
  if (position.pc == 0) {
    static const TickFrame kUnreadable = RemarkFrame(Remark::kBlocked, 0);
    counts.Add(Count::kBlockedUnreadable);
    tick = {{.vm_state = vm_state, .source = TickSource::kBlocked},
            {&kUnreadable, 1}};
  } else {
    unwind::SafeReader reader(buffers_->page_copies);
    StackCapture capture({.occasion = TW_WALK_BLOCKED_THREAD,
                          .vm_state = vm_state,
                          .thread_id = thread.key.tid},
                         *buffers_, reader, counts, header->note_generation);
    capture.AddNative(unwind::WalkBlocked(position.pc, position.sp, reader,
                                          *buffers_->walk_memory,
                                          buffers_->unwound));
    capture.AddStacks(CopyStacks(*thread.state, vms, reader));
    tick = capture.Finish({.source = TickSource::kBlocked});
  }
  // What was read of a thread that has since run may be torn.
  if (CpuTimeOf(thread) != watch.cpu_ns) {
    if (!tick.notes.empty()) buffers_->notes->Forget();
    return std::nullopt;
  }
  Counts cuts;
  counts.MoveInto(cuts);
  header->counts.Add(cuts);
  return tick;
}

const StackView* WallSampler::CopyStacks(const ThreadState& thread,
                                         const VmTable& vms,
                                         unwind::SafeReader& reader) {
  stacks_.clear();
  StackView stack;
  for (const StackView* next = thread.stacks.innermost();
       next != nullptr && stacks_.size() < kMaxBlockedStacks &&
       reader.Read(reinterpret_cast<uintptr_t>(next), &stack);
       next = stack.outer) {
    // The copy may be of freed memory, so it is never trusted with a call.
    const tw_vm_options* vm = vms.Find(stack.vm);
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
