// NativeAnchors finds the native frame under which each Lua call belongs, going
// from the leaf to the root in step with the calls. It is signal-safe.
//
// A native stack alternates between runs of Lua's own code and of other code.
// Calls are matched to frames within a run. A call that has no native frame, as
// in a resumed coroutine, stays with its neighbour.

#pragma once

#include <span>

#include "runtime/adapter/folding.h"
#include "runtime/lua/interpreter.h"

namespace tickwell::lua {

class NativeAnchors {
 public:
  NativeAnchors(const Interpreter& interpreter, tw_walk* walk)
      : interpreter_(interpreter),
        walk_(walk),
        frames_(walk->native, walk->native_count),
        leaf_run_end_(NextOwnFrame(0)) {
    at_ = leaf_run_end_ < frames_.size() ? leaf_run_end_ : 0;
  }

  // The stack address to give tw_walk_frame.
  Address Place(const Activation& call) {
    if (frames_.empty()) return 0;
    ++placed_;
    if (call.is_c && !interpreter_.code.Contains(call.target) &&
        MoveToCallerOf(call.target)) {
      is_in_loop_ = false;
    } else if (call.is_c) {
      MoveToNextLoop();
      is_in_loop_ = false;
      loop_is_taken_ = false;
    } else {
      if (!is_in_loop_) MoveToNextLoop();
      is_in_loop_ = !call.is_fresh;
      loop_is_taken_ = true;
    }
    return frames_[at_].stack_address;
  }

  // The native call of the bytecode loop that the last Lua function runs in, if
  // that is known.
  const tw_native_frame* loop() const {
    return !frames_.empty() && IsLoop(at_) ? &frames_[at_] : nullptr;
  }

  // Lua's own frames are folded away, and so is the C library when it works for
  // them: malloc's time belongs to the function that made the table.
  void FoldInterpreter() const {
    const bool works_for_lua =
        !leaf_run_is_a_c_function_ && leaf_run_end_ < frames_.size();
    adapter::FoldFramesIn(walk_, interpreter_.code,
                          works_for_lua ? leaf_run_end_ : 0);
  }

 private:
  bool IsOwn(size_t i) const {
    return interpreter_.code.Contains(frames_[i].address);
  }
  bool IsLoop(size_t i) const {
    return interpreter_.execute.Contains(frames_[i].address);
  }
  size_t NextOwnFrame(size_t i) const {
    while (i < frames_.size() && !IsOwn(i)) ++i;
    return i;
  }

  // Or to the end of the run, if it has no more.
  void MoveToNextLoop() {
    if (IsLoop(at_) && !loop_is_taken_) return;
    while (at_ + 1 < frames_.size() && IsOwn(at_ + 1)) {
      if (IsLoop(++at_)) return;
    }
  }

  bool MoveToCallerOf(Address function) {
    const Range module = adapter::ModuleAround(walk_, function);
    if (module.end == 0) return false;
    size_t i = placed_ == 1 ? 0 : at_;
    while (i < frames_.size() &&
           (IsOwn(i) || !module.Contains(frames_[i].address))) {
      ++i;
    }
    const size_t caller = NextOwnFrame(i);
    if (caller == frames_.size()) return false;
    leaf_run_is_a_c_function_ |= i < leaf_run_end_;
    at_ = caller;
    loop_is_taken_ = false;
    return true;
  }

  const Interpreter& interpreter_;
  tw_walk* walk_;
  std::span<const tw_native_frame> frames_;
  size_t leaf_run_end_;
  size_t at_;
  size_t placed_ = 0;
  bool is_in_loop_ =
      false;  // The next Lua function shares the last one's loop.
  bool loop_is_taken_ = false;
  bool leaf_run_is_a_c_function_ = false;
};

}  // namespace tickwell::lua
