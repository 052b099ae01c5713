// StackCapture puts one sample's native, walked and shadow frames in order. It
// is also the tw_walk that walkers are given.
//
// Everything here is signal-safe. Make one on the stack for each sample.

#pragma once

#include <cstdint>
#include <span>

#include "profiler/record/capture/sample_buffers.h"
#include "profiler/record/capture/vm_stack.h"
#include "profiler/record/stream/counters.h"
#include "profiler/record/stream/tick.h"
#include "profiler/unwind/walk.h"

namespace tickwell {

class StackCapture : public tw_walk {
 public:
  SIGNAL_SAFE StackCapture(const tw_walk& setting, SampleBuffers& buffers,
                           unwind::SafeReader& reader, SharedCounts& counts,
                           uint32_t note_generation);

  // For a walk that has filled the buffers' `unwound`. Call it first.
  SIGNAL_SAFE void AddNative(unwind::WalkResult walk);
  // Has walkers' stack addresses checked, if the thread is running on this
  // stack or on one of its fibers'.
  SIGNAL_SAFE void KnowThreadStack(unwind::AddressRange stack) {
    thread_stack_ = stack;
  }
  // `innermost` may be null. Also runs the walkers of every thread.
  SIGNAL_SAFE void AddStacks(const StackView* innermost);
  // Its frames and its labels, and nothing of the stacks around it.
  SIGNAL_SAFE void AddStack(const StackView& stack);
  SIGNAL_SAFE void AddWalked(const StackView& stack);
  // The tick is valid until the buffers are next used.
  SIGNAL_SAFE CapturedTick Finish(TickHeader header);

  // For walkers; tickwell.h has the contracts.
  SIGNAL_SAFE bool AddFrame(uint64_t id, uint32_t line, uintptr_t place,
                            FrameKind kind = FrameKind::kScript) {
    if (listed_count_ > buffers_.max_depth) return false;
    if (place != 0) last_place_ = place;
    buffers_.listed[listed_count_++] = {
        {id, line, vm_, kind}, beyond_fiber_ ? kPlaceAtRoot : last_place_};
    return listed_count_ <= buffers_.max_depth;
  }
  SIGNAL_SAFE void ResumeNative(size_t kept,
                                const unwind::Registers& registers);
  SIGNAL_SAFE void FoldNative(size_t first, size_t count);
  SIGNAL_SAFE bool WantsNote(uint64_t id) {
    return buffers_.notes->Wants(vm_, id);
  }
  SIGNAL_SAFE void Note(uint64_t id, const void* note, size_t note_size) {
    buffers_.notes->Write(vm_, id, note, note_size);
  }
  SIGNAL_SAFE void AddCoroutine(uint64_t id) {
    AddLabelOwner({Index(vm_), id});
  }
  SIGNAL_SAFE bool Read(uintptr_t address, void* out, size_t bytes) {
    return reader_.Copy(address, out, bytes, reads_private_memory_);
  }
  // Null for this process.
  const unwind::AddressSpace* space() const { return reader_.space(); }

 private:
  SIGNAL_SAFE void AddLabelOwner(LabelOwner owner) {
    if (label_owner_count_ < buffers_.label_owners.size()) {
      buffers_.label_owners[label_owner_count_++] = owner;
    }
  }
  SIGNAL_SAFE void AddShadow(const StackView& stack);
  SIGNAL_SAFE void BeginList(VmId vm);
  SIGNAL_SAFE void MergeList(const StackView& stack);
  SIGNAL_SAFE bool IsOnStack(uintptr_t address) const;
  SIGNAL_SAFE void MendStrayPlaces();
  SIGNAL_SAFE void FoldInterpreter(uintptr_t outermost_place);
  SIGNAL_SAFE void ShowNativeToWalkers();
  SIGNAL_SAFE std::span<TickFrame> SpareBuffer() const;

  SampleBuffers& buffers_;
  unwind::SafeReader& reader_;
  SharedCounts& counts_;
  unwind::WalkResult native_walk_;
  unwind::AddressRange thread_stack_;
  const StackView* innermost_ = nullptr;
  std::span<TickFrame> script_;  // All the lists so far, merged.
  VmId vm_ = VmId::kNone;
  bool reads_private_memory_ = false;
  size_t listed_count_ = 0;
  size_t label_owner_count_ = 0;
  uintptr_t last_place_ = 0;
  // Addresses on another native stack say nothing of the order on this one.
  bool beyond_fiber_ = false;
  uint64_t safepoint_stack_ = 0;
};

}  // namespace tickwell
