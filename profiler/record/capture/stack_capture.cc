#include "profiler/record/capture/stack_capture.h"

#include <algorithm>

#include "profiler/record/capture/roaming_walkers.h"

namespace tickwell {

StackCapture::StackCapture(const tw_walk& setting, SampleBuffers& buffers,
                           unwind::SafeReader& reader, SharedCounts& counts,
                           uint32_t note_generation)
    : tw_walk(setting), buffers_(buffers), reader_(reader), counts_(counts) {
  size = sizeof(tw_walk);
  buffers_.notes->BeginTick(note_generation);
}

void StackCapture::AddNative(unwind::WalkResult walk) {
  native_walk_ = walk;
  if (walk.depth == 0) return;
  const unwind::Frame* frames = buffers_.unwound.data();
  uintptr_t end = walk.end == unwind::WalkEnd::kRoot
                      ? kPlaceAtRoot
                      : frames[walk.depth - 1].sp + 1;
  for (size_t i = walk.depth; i-- > 0;) {
    buffers_.native[i] = {{static_cast<uint64_t>(frames[i].code), 0,
                           VmId::kNone, FrameKind::kNative},
                          end};
    end = frames[i].sp;
  }
}

void StackCapture::AddStacks(const StackView* innermost) {
  for (const StackView* stack = innermost; stack; stack = stack->outer) {
    if (__atomic_load_n(&stack->is_orphan, __ATOMIC_RELAXED)) continue;
    AddShadow(*stack);
    AddWalked(*stack);
    if (__atomic_load_n(&stack->has_labels, __ATOMIC_RELAXED)) {
      AddLabelOwner({LabelOwner::kStack, stack->serial});
    }
    if (native_walk_.depth != 0 &&
        stack->fiber.Contains(buffers_.unwound[native_walk_.depth - 1].sp)) {
      beyond_fiber_ = true;
    }
  }
  TheRoamingWalkers().ForEach([&](const StackView& walker) {
    const StackView* stack = innermost;
    while (stack != nullptr && stack->vm != walker.vm) stack = stack->outer;
    if (stack == nullptr) AddWalked(walker);
  });
}

void StackCapture::AddShadow(const StackView& stack) {
  const uint32_t depth = __atomic_load_n(&stack.depth, __ATOMIC_RELAXED);
  if (depth == 0) return;
  BeginList(stack.vm);
  if (depth > stack.capacity) {
    counts_.Add(Count::kShadowStackFull);
    buffers_.listed[listed_count_++] = RemarkFrame(Remark::kTruncated, 0);
  }
  const bool is_foreign = occasion == TW_WALK_BLOCKED_THREAD;
  for (uint32_t i = std::min(depth, stack.capacity); i-- > 0;) {
    tw_shadow_frame frame;
    if (!is_foreign) {
      frame = stack.frames[i];
    } else if (!reader_.Read(reinterpret_cast<uintptr_t>(&stack.frames[i]),
                             &frame)) {
      break;
    }
    if (!AddFrame(frame.id, frame.line, frame.stack_address)) break;
  }
  // The missing frames were called by the last one that fitted.
  if (depth > stack.capacity && listed_count_ > 1) {
    buffers_.listed[0].place = buffers_.listed[1].place;
  }
  MergeList();
}

void StackCapture::AddWalked(const StackView& stack) {
  if (stack.walk == nullptr) return;
  ShowNativeToWalkers();
  BeginList(stack.vm);
  reads_private_memory_ = stack.has_private_memory;
  const tw_walk_result result = stack.walk(stack.user, stack.context, this);
  if (result == TW_WALK_DONE) return MergeList();
  if (result == TW_WALK_AT_SAFEPOINT && occasion == TW_WALK_IN_HANDLER &&
      safepoint_stack_ == 0 && stack.serial != 0) {
    safepoint_stack_ = stack.serial;
    __atomic_store_n(&stack.wants_safepoint, true, __ATOMIC_RELAXED);
  } else {
    counts_.Add(Count::kWalkerDeclined);
  }
}

CapturedTick StackCapture::Finish(TickHeader header) {
  std::span<TickFrame> out = buffers_.native;
  size_t count = native_walk_.depth;
  if (!script_.empty()) {
    out = SpareBuffer();
    count = Interleave(buffers_.native.first(count), script_, out);
  }
  if (header.source == TickSource::kSafepoint) {
    // The tick that these frames complete is cut, if any is.
  } else if (count > buffers_.max_depth ||
             native_walk_.end == unwind::WalkEnd::kTruncated) {
    counts_.Add(Count::kTruncated);
    count = std::min<size_t>(count, buffers_.max_depth);
    out[count++] = RemarkFrame(Remark::kTruncated, kPlaceAtRoot);
  } else if (native_walk_.end != unwind::WalkEnd::kRoot) {
    counts_.Add(Count::kUnwindFailed);
    out[count++] = RemarkFrame(Remark::kIncomplete, kPlaceAtRoot);
  }
  if (reader_.system_calls() != 0) {
    counts_.Add(Count::kReadCalls, reader_.system_calls());
  }
  header.vm_state = vm_state;
  if (safepoint_stack_ != 0) header.safepoint_stack = safepoint_stack_;
  return {header, out.first(count), buffers_.notes->written(),
          buffers_.label_owners.first(label_owner_count_)};
}

void StackCapture::ResumeNative(size_t kept,
                                const unwind::Registers& registers) {
  if (kept > native_walk_.depth || kept >= buffers_.unwound.size()) return;
  const unwind::WalkResult rest =
      unwind::Walk(registers, reader_, *buffers_.walk_memory,
                   buffers_.unwound.subspan(kept));
  AddNative({kept + rest.depth, rest.end});
  native = nullptr;
  ShowNativeToWalkers();
}

void StackCapture::FoldNative(size_t first, size_t count) {
  for (size_t i = first; i < native_walk_.depth && i - first < count; ++i) {
    buffers_.native[i].raw.kind = FrameKind::kFoldedNative;
  }
}

void StackCapture::BeginList(VmId vm) {
  vm_ = vm;
  listed_count_ = 0;
  last_place_ = 0;
}

void StackCapture::MergeList() {
  if (listed_count_ == 0) return;
  const std::span<TickFrame> out = SpareBuffer();
  script_ =
      out.first(Interleave(script_, buffers_.listed.first(listed_count_), out));
}

void StackCapture::ShowNativeToWalkers() {
  if (native != nullptr) return;
  native = buffers_.shown_to_walkers.data();
  native_count = native_walk_.depth;
  for (size_t i = 0; i < native_count; ++i) {
    const unwind::Frame& frame = buffers_.unwound[i];
    buffers_.shown_to_walkers[i] = {unwind::AddressOf(frame.code), frame.sp};
  }
}

std::span<TickFrame> StackCapture::SpareBuffer() const {
  return buffers_.merged[script_.data() == buffers_.merged[0].data() ? 1 : 0];
}

}  // namespace tickwell
