#include "profiler/record/thread_state.h"

#include <unistd.h>

namespace tickwell {
namespace {

// Never freed, since any handler may be reading it.
struct DirectorySlot {
  std::atomic<pid_t> tid = 0;
  std::atomic<ThreadState*> thread = nullptr;
};
constexpr uint32_t kMaxThreads = 1 << 16;
constinit DirectorySlot directory[kMaxThreads];
constinit std::atomic<uint32_t> directory_size = 0;

// Other models of TLS may allocate on a thread's first use.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local ThreadState* current_thread =
    nullptr;

}  // namespace

ThreadState* CurrentThread() {
  if (current_thread == nullptr) current_thread = FindThread(gettid());
  return current_thread;
}

ThreadState* FindThread(pid_t tid) {
  const uint32_t size = directory_size;
  for (uint32_t slot = 0; slot < size; ++slot) {
    if (directory[slot].tid == tid) return directory[slot].thread;
  }
  return nullptr;
}

bool AddToDirectory(ThreadState& thread) {
  uint32_t slot = 0;
  while (slot < kMaxThreads && directory[slot].tid != 0) ++slot;
  if (slot == kMaxThreads) return false;
  thread.directory_slot = slot;
  directory[slot].thread = &thread;
  directory[slot].tid = thread.tid;
  if (slot == directory_size) ++directory_size;
  return true;
}

void RemoveFromDirectory(const ThreadState& thread) {
  DirectorySlot& slot = directory[thread.directory_slot];
  if (slot.thread != &thread) return;
  slot.tid = 0;
  slot.thread = nullptr;
}

void SetCurrentThread(ThreadState* thread) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_thread = thread;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace tickwell
