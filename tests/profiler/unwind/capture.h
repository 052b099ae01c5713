// Takes stacks from real signal handlers, for the tests of this folder.

#pragma once

#include <signal.h>

#include <functional>
#include <string>
#include <vector>

#include "profiler/unwind/walk.h"

namespace tickwell::unwind {

struct Stack {
  std::vector<Frame> frames;
  WalkEnd end = WalkEnd::kGarbage;

  // How many frames are in the function that starts at `function`.
  int CountIn(const void* function) const;
};

template <typename T>
uintptr_t Address(T* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// Raises a signal whose handler walks the stack into LastStack().
void CaptureHere();
Stack LastStack();
// At most 4,096 frames, which is also the default.
void SetCaptureLimit(size_t limit);

// Calls `on_signal` in a handler of `signal`, while it lives.
class ScopedHandler {
 public:
  using Function = std::function<void(ucontext_t&)>;
  ScopedHandler(int signal, Function on_signal, int flags = 0);
  ~ScopedHandler();

 private:
  int signal_;
  struct sigaction previous_;
};

// Repeats `work`, interrupting it at random points, until `on_tick` has run
// `ticks` times.
void Interrupt(int ticks, const std::function<void()>& work,
               const ScopedHandler::Function& on_tick);

// Trusts the calling thread's stack above `sp`, if `sp` is on it. Call
// PrepareThread outside the handler first.
void PrepareThread();
WalkResult WalkOwnStack(const ucontext_t& context, std::span<Frame> frames);

// Readable and writable pages between two that are not.
class GuardedPages {
 public:
  explicit GuardedPages(size_t bytes, bool executable = false);
  ~GuardedPages();
  uint8_t* data() const { return data_; }
  AddressRange range() const {
    return {Address(data_), Address(data_) + size_};
  }

 private:
  uint8_t* data_;
  size_t size_;
};

// Whether this runs under qemu-user, which lacks process_vm_readv.
bool IsEmulated();

}  // namespace tickwell::unwind
