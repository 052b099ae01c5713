#include "profiler/record/capture/thread_state.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace tickwell {
namespace {

constexpr uint32_t kMaxThreads = 1 << 16;
constexpr uint32_t kSlotsPerChunk = 64;
constexpr pid_t kFreeSlot = 0;
constexpr pid_t kUnlisted = -1;

// It starts as zeroed memory.
struct ThreadChunk {
  std::atomic<pid_t> tids[kSlotsPerChunk];
  alignas(64)
      std::byte states[kSlotsPerChunk][(sizeof(ThreadState) + 63) / 64 * 64];
};

constinit std::atomic<uint32_t> slot_limit = 0;
constinit uint32_t first_maybe_free_slot = 0;
constinit ThreadChunk* thread_chunks[kMaxThreads / kSlotsPerChunk];

// Other models of TLS may allocate on a thread's first use.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local ThreadState* current_thread =
    nullptr;

SIGNAL_SAFE std::atomic<pid_t>& TidInSlot(uint32_t slot) {
  return thread_chunks[slot / kSlotsPerChunk]->tids[slot % kSlotsPerChunk];
}

SIGNAL_SAFE ThreadState* StateInSlot(uint32_t slot) {
  return reinterpret_cast<ThreadState*>(
      thread_chunks[slot / kSlotsPerChunk]->states[slot % kSlotsPerChunk]);
}

}  // namespace

ThreadState* CurrentThread() {
  if (current_thread == nullptr) current_thread = FindThread(gettid());
  return current_thread;
}

ThreadState* FindThread(pid_t tid) {
  const uint32_t limit = tid > 0 ? slot_limit.load() : 0;
  for (uint32_t slot = 0; slot < limit; ++slot) {
    if (TidInSlot(slot) == tid) return StateInSlot(slot);
  }
  return nullptr;
}

void SetCurrentThread(ThreadState* thread) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  current_thread = thread;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

ThreadState* MakeThreadState(pid_t tid, uint64_t serial) {
  uint32_t& slot = first_maybe_free_slot;
  while (slot < slot_limit && TidInSlot(slot) != kFreeSlot) ++slot;
  if (slot == kMaxThreads) return nullptr;
  if (ThreadChunk*& chunk = thread_chunks[slot / kSlotsPerChunk]; !chunk) {
    void* memory = mmap(nullptr, sizeof(ThreadChunk), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    chunk = static_cast<ThreadChunk*>(memory);
  }
  auto* thread = new (StateInSlot(slot)) ThreadState(tid, serial);
  thread->slot = slot;
  TidInSlot(slot) = tid;
  if (slot == slot_limit) ++slot_limit;
  return thread;
}

void FreeThreadState(ThreadState& thread) {
  const uint32_t slot = thread.slot;
  TidInSlot(slot) = kFreeSlot;
  thread.stacks.LeaveAll();
  first_maybe_free_slot = std::min(first_maybe_free_slot, slot);
}

void ListThreadAs(const ThreadState& thread, pid_t tid) {
  TidInSlot(thread.slot) = tid != 0 ? tid : kUnlisted;
}

uint32_t ThreadSlotLimit() { return slot_limit; }

ThreadState* ThreadInSlot(uint32_t slot) {
  return TidInSlot(slot) != kFreeSlot ? StateInSlot(slot) : nullptr;
}

}  // namespace tickwell
