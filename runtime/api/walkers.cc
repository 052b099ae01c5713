// What walkers call. All of it is signal-safe.

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "profiler/record/capture/stack_capture.h"
#include "tickwell/tickwell.h"

namespace {

tickwell::StackCapture& CaptureOf(tw_walk* walk) {
  return *static_cast<tickwell::StackCapture*>(walk);
}

}  // namespace

int tw_walk_frame(tw_walk* walk, uint64_t id, uint32_t line,
                  uintptr_t stack_address) {
  return walk != nullptr && CaptureOf(walk).AddFrame(id, line, stack_address);
}

int tw_walk_compiled_frame(tw_walk* walk, uint64_t id, uint32_t line,
                           uintptr_t stack_address) {
  return walk != nullptr &&
         CaptureOf(walk).AddFrame(id, line, stack_address,
                                  tickwell::FrameKind::kCompiledScript);
}

int tw_walk_read(tw_walk* walk, uintptr_t address, void* out, size_t size) {
  return walk != nullptr && out != nullptr &&
         CaptureOf(walk).Read(address, out, size);
}

void tw_walk_fold_native(tw_walk* walk, size_t first, size_t count) {
  if (walk != nullptr) CaptureOf(walk).FoldNative(first, count);
}

void tw_walk_resume_native(tw_walk* walk, size_t kept,
                           const tw_native_frame* from) {
  if (walk == nullptr || from == nullptr) return;
  CaptureOf(walk).ResumeNative(
      kept, {.pc = from->address, .sp = from->stack_address});
}

void tw_walk_coroutine(tw_walk* walk, uint64_t coroutine) {
  if (walk != nullptr) CaptureOf(walk).AddCoroutine(coroutine);
}

int tw_walk_wants_note(tw_walk* walk, uint64_t id) {
  return walk != nullptr && CaptureOf(walk).WantsNote(id);
}

void tw_walk_note(tw_walk* walk, uint64_t id, const void* note, size_t size) {
  if (walk != nullptr && note != nullptr) CaptureOf(walk).Note(id, note, size);
}

int tw_read(uintptr_t address, void* out, size_t size) {
  const int saved_errno = errno;
  const iovec to = {out, size};
  const iovec from = {reinterpret_cast<void*>(address), size};
  // By thread id, since the main thread may have ended.
  const ssize_t copied = process_vm_readv(gettid(), &to, 1, &from, 1, 0);
  errno = saved_errno;
  return copied >= 0 && static_cast<size_t>(copied) == size;
}
