#include "profiler/record/capture/wall_sampler.h"

#include <algorithm>

#include "profiler/record/capture/roaming_walkers.h"
#include "profiler/record/capture/stack_capture.h"

namespace tickwell {
namespace {

// Bounds the walk of a chain that its thread is changing.
constexpr size_t kMaxBlockedStacks = 1024;

int64_t CpuTimeOf(const ListedThread& thread) {
  return ReadClock(ThreadCpuClock(thread.key.tid, CpuClock::kExact));
}

}  // namespace

WallSampler::WallSampler(Channel& channel, uint32_t max_depth, Vms vms)
    : channel_(channel), vms_(vms), buffers_(SampleBuffers::Create(max_depth)) {
  if (buffers_ == nullptr) throw std::bad_alloc();
}

void WallSampler::PollThreads(int64_t period_ns, bool is_last) {
  period_ns_ = period_ns;
  if (const uint64_t version = ThreadTable::Get().version();
      listed_version_ != version) {
    rounds_.NoteOtherWatches();
    ListThreads();
    listed_version_ = version;
  }
  rounds_.NoteWalkersAdded(TheRoamingWalkers().added(), watches_);
  rounds_.Run(watches_, *this, is_last);
}

void WallSampler::ListThreads() {
  Set<uint64_t, "listed threads"> listed;
  for (const ListedThread& thread : ThreadTable::Get().List()) {
    listed.insert(thread.key.serial);
    if (watches_.contains(thread.key.serial)) continue;
    if (const int64_t cpu_ns = CpuTimeOf(thread); cpu_ns >= 0)
      watches_.try_emplace(thread.key.serial,
                           Watch{thread, {thread.key, NowNs(), cpu_ns}});
  }
  erase_if(watches_,
           [&](const auto& row) { return !listed.contains(row.first); });
}

int64_t WallSampler::ReadCpuNs(const Watch& watch) {
  return CpuTimeOf(watch.thread);
}

int64_t WallSampler::ReadProcessCpuNs() {
  const int64_t own_ns = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

void WallSampler::Poll(Watch& watch) {
  const std::lock_guard outer(vms_.outer_mutex);
  const std::lock_guard inner(vms_.inner_mutex);
  const int64_t cpu_ns = ReadCpuNs(watch);
  if (cpu_ns < 0) return;
  watch.off_cpu.Poll(
      NowNs(), cpu_ns, period_ns_, watch.thread.state->api.vm_state,
      [&] { return Look(watch.thread, vms_.table, cpu_ns); },
      [&](const CapturedTick& tick) { return Send(watch, tick); });
}

bool WallSampler::Send(const Watch&, const CapturedTick& tick) {
  const bool is_sent = channel_.Send(tick);
  if (!is_sent) buffers_->notes->Forget();
  return is_sent;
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
    counts.Add(Count::kBlockedUnreadable);
    tick = {{.vm_state = vm_state,
             .source = TickSource::kBlocked,
             .wait = position.wait}};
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
    tick =
        capture.Finish({.source = TickSource::kBlocked, .wait = position.wait});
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
