#include "profiler/record/capture/wall_sampler.h"

#include <algorithm>

#include "profiler/record/capture/stack_capture.h"

namespace tickwell {
namespace {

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
  Watch& watch =
      watches_
          .try_emplace(thread.key.serial, Watch{{thread.key, now_ns, cpu_ns}})
          .first->second;
  watch.was_polled = true;
  watch.time.Poll(
      now_ns, cpu_ns, period_ns, thread.state->api.vm_state,
      [&] { return Look(thread, vms, cpu_ns); },
      [&](const CapturedTick& tick) {
        const bool is_sent = channel_.Send(tick);
        if (!is_sent) buffers_->notes->Forget();
        return is_sent;
      });
}

void WallSampler::EndRound() {
  erase_if(watches_, [](const auto& row) { return !row.second.was_polled; });
  for (auto& [serial, watch] : watches_) watch.was_polled = false;
}

std::optional<CapturedTick> WallSampler::Look(const ListedThread& thread,
                                              const VmTable& vms,
                                              int64_t cpu_ns) {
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
  if (CpuTimeOf(thread) != cpu_ns) {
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
