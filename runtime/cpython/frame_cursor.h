// FrameCursor lists a thread's Python calls, leaf first. It is signal-safe.
//
// Python calls Python without a native call, so frames come in runs, one for
// each native call of the bytecode loop. That call keeps a record or an entry
// frame among its locals, whose address places the run on the native stack.

#pragma once

#include "runtime/cpython/memory.h"

namespace tickwell::cpython {

// Nothing says that `code` and `instruction` are valid.
struct Call {
  Address code;
  Address instruction;
  Address place;  // On the native stack; 0 if the run is too long to tell.
  Address frame;
};

class FrameCursor {
 public:
  FrameCursor(const Memory& memory, Address thread)
      : memory_(memory), layout_(memory.layout()) {
    if (layout_.thread_loop == kAbsent) {
      frame_ = memory.Get(thread + layout_.thread_frame);
      // From 3.15, a marker stays at the bottom when nothing is running.
      if (Frame frame; frame_ != 0 && frame.Read(memory, frame_) &&
                       IsEntryMarker(frame) &&
                       frame.At(layout_.frame_previous) == 0)
        frame_ = 0;
    } else {
      place_ = memory.Get(thread + layout_.thread_loop);
      frame_ = memory.Get(place_ + layout_.loop_frame);
      if (IsLoopStarting()) LeaveLoop();
    }
  }

  // For a frame that is on no thread's stack.
  static Call CallIn(const Memory& memory, Address address) {
    Frame frame;
    return frame.Read(memory, address) ? CallIn(memory, frame, address)
                                       : Call{};
  }

  bool has_frames() const { return frame_ != 0; }

  // After the last call: whether the thread was caught changing its frames.
  bool is_torn() const { return frame_ != 0 || is_in_run_; }

  bool Next(Call& call) {
    Frame frame;
    while (frame_ != 0 && frame.Read(memory_, frame_)) {
      if (IsEntryMarker(frame)) {
        if (!EndRun(frame.At(layout_.frame_previous))) return false;
        continue;
      }
      if (!is_in_run_ && layout_.thread_loop == kAbsent) FindEntryMarker();
      is_in_run_ = true;
      call = CallIn(memory_, frame, frame_);
      call.place = place_;
      frame_ = frame.At(layout_.frame_previous);
      return layout_.frame_is_entry == kAbsent ||
             frame.At<uint8_t>(layout_.frame_is_entry) == 0 || EndRun(frame_);
    }
    return false;
  }

 private:
  using Frame = Fields<kFrameCopyBytes>;
  static constexpr size_t kMaxFramesSearched = 4096;

  bool IsEntryMarker(const Frame& frame) const {
    return frame.At<uint8_t>(layout_.frame_owner) >= kOwnedByNativeStack;
  }

  static Call CallIn(const Memory& memory, const Frame& frame,
                     Address address) {
    const Layout& layout = memory.layout();
    Call call = {.code = Untagged(frame.At(layout.frame_code)),
                 .instruction = frame.At(kFrameInstruction),
                 .frame = address};
    if (layout.is_free_threaded()) MoveToFirstCopy(memory, frame, call);
    return call;
  }

  static void MoveToFirstCopy(const Memory& memory, const Frame& frame,
                              Call& call) {
    const Layout& layout = memory.layout();
    const auto copy = frame.At<uint32_t>(layout.frame_bytecode_copy);
    if (copy == 0) return;
    // Their number comes first.
    const Address copies = memory.Get(call.code + layout.code_bytecode_copies);
    call.instruction +=
        call.code + layout.code_instructions -
        memory.Get(copies + sizeof(Address) * (copy + size_t{1}));
  }

  // A loop's record is published before it points to a frame. What it holds
  // until then soon leads nowhere.
  bool IsLoopStarting() const {
    constexpr int kCallsTried = 3;
    FrameCursor trial = *this;
    Call call;
    for (int i = 0; i < kCallsTried && trial.place_ == place_; ++i) {
      if (!trial.Next(call)) return trial.place_ == place_;
    }
    return false;
  }

  void LeaveLoop() {
    place_ = memory_.Get(place_ + layout_.loop_previous);
    frame_ = memory_.Get(place_ + layout_.loop_frame);
  }

  void FindEntryMarker() {
    Frame frame;
    place_ = frame_;
    for (size_t i = 0; i < kMaxFramesSearched && frame.Read(memory_, place_);
         ++i) {
      if (IsEntryMarker(frame)) return;
      place_ = frame.At(layout_.frame_previous);
    }
    place_ = 0;
  }

  // Returns false unless `caller` is where the next run should start.
  bool EndRun(Address caller) {
    if (layout_.thread_loop != kAbsent) {
      const Address outer = memory_.Get(place_ + layout_.loop_previous);
      if (memory_.Get(outer + layout_.loop_frame) != caller) return false;
      place_ = outer;
    }
    // Markers alone could form a cycle, which no limit on calls would end.
    empty_runs_ = is_in_run_ ? 0 : empty_runs_ + 1;
    if (empty_runs_ == kMaxFramesSearched) return false;
    frame_ = caller;
    is_in_run_ = false;
    return true;
  }

  const Memory& memory_;
  const Layout& layout_;
  Address frame_ = 0;
  Address place_ = 0;
  size_t empty_runs_ = 0;
  bool is_in_run_ = false;
};

}  // namespace tickwell::cpython
