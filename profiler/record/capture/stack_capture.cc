#include "profiler/record/capture/stack_capture.h"

#include <dlfcn.h>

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
  innermost_ = innermost;
  for (const StackView* stack = innermost; stack; stack = stack->outer) {
    if (__atomic_load_n(&stack->is_orphan, __ATOMIC_RELAXED)) continue;
    AddStack(*stack);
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

void StackCapture::AddStack(const StackView& stack) {
  AddShadow(stack);
  AddWalked(stack);
  if (__atomic_load_n(&stack.has_labels, __ATOMIC_RELAXED))
    AddLabelOwner({LabelOwner::kStack, stack.serial});
}

void StackCapture::AddShadow(const StackView& stack) {
  const uint32_t depth = __atomic_load_n(&stack.depth, __ATOMIC_RELAXED);
  if (depth == 0) return;
  BeginList(stack.vm);
  const auto add = [&](uint32_t index) {
    tw_shadow_frame frame;
    if (occasion != TW_WALK_BLOCKED_THREAD) {
      frame = stack.frames[index];
    } else if (!reader_.Read(reinterpret_cast<uintptr_t>(&stack.frames[index]),
                             &frame)) {
      return false;
    }
    return AddFrame(frame.id, frame.line, frame.stack_address);
  };
  const uint32_t from_root = std::min({depth, stack.capacity, stack.cut_depth});
  size_t cut = SIZE_MAX;
  if (depth > from_root) {
    const bool has_running = depth <= stack.capacity && add(depth - 1);
    if (depth - has_running > from_root) {
      counts_.Add(Count::kShadowStackFull);
      cut = listed_count_++;
      buffers_.listed[cut] = RemarkFrame(Remark::kTruncated, last_place_);
    }
  }
  for (uint32_t i = from_root; i-- > 0 && add(i);) {
  }
  // The missing frames were called by the last one that is shown.
  if (cut != SIZE_MAX && listed_count_ > cut + 1) {
    buffers_.listed[cut].place = buffers_.listed[cut + 1].place;
  }
  MergeList(stack);
}

void StackCapture::AddWalked(const StackView& stack) {
  if (stack.walk == nullptr) return;
  ShowNativeToWalkers();
  BeginList(stack.vm);
  reads_private_memory_ = stack.has_private_memory;
  const tw_walk_result result = stack.walk(stack.user, stack.context, this);
  if (result == TW_WALK_DONE) {
    MendStrayPlaces();
    return MergeList(stack);
  }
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

bool StackCapture::IsOnStack(uintptr_t address) const {
  if (thread_stack_.Contains(address)) return true;
  for (const StackView* stack = innermost_; stack; stack = stack->outer) {
    if (stack->fiber.Contains(address)) return true;
  }
  return false;
}

void StackCapture::MendStrayPlaces() {
  // On a stack that nobody has described, any address may be right.
  if (thread_stack_.end == 0 || native_walk_.depth == 0 ||
      !IsOnStack(buffers_.unwound[0].sp))
    return;
  uintptr_t last = 0;
  for (TickFrame& frame : buffers_.listed.first(listed_count_)) {
    if (frame.place != last && frame.place != kPlaceAtRoot &&
        !IsOnStack(frame.place)) {
      counts_.Add(Count::kStrayAddresses);
      frame.place = last;
    }
    last = frame.place;
  }
}

void StackCapture::FoldInterpreter(uintptr_t outermost_place) {
  size_t holder = 0;
  while (holder < native_walk_.depth &&
         buffers_.native[holder].place <= outermost_place)
    ++holder;
  const auto address = [&](size_t i) {
    return unwind::AddressOf(buffers_.unwound[i].code);
  };
  dl_find_object binary;
  if (holder == native_walk_.depth ||
      _dl_find_object(reinterpret_cast<void*>(address(holder)), &binary) != 0) {
    return;
  }
  const unwind::AddressRange image = {
      reinterpret_cast<uintptr_t>(binary.dlfo_map_start),
      reinterpret_cast<uintptr_t>(binary.dlfo_map_end)};
  for (size_t i = 0; i <= holder; ++i) {
    if (image.Contains(address(i))) FoldNative(i, 1);
  }
}

void StackCapture::MergeList(const StackView& stack) {
  if (listed_count_ == 0) return;
  if (stack.folds_native)
    FoldInterpreter(buffers_.listed[listed_count_ - 1].place);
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
