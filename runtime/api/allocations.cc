// The slow paths behind tw_allocated, tw_moved and tw_freed.

#include "profiler/record/capture/heap_owners.h"
#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/include/watch_protocol.h"

namespace tickwell::api {
namespace {

// These calls have no status to return.
template <typename Body>
void GuardQuietly(const char* function, Body body) {
  if (Guard(function, [&] { return body(), Outcome(); }) != TW_OK) {
    CountInEveryChannel(Count::kOutOfMemory);
  }
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

[[gnu::noinline]] tw_status tw_heap_create(tw_heap** heap) {
  void* const caller = __builtin_return_address(0);
  return Guard(__func__, [&]() -> Outcome {
    if (heap == nullptr) return NullArgument();
    *heap = new SampledHeap(Recorder::Get().MakeHeap());
    AddHeapOwner(caller);
    return {};
  });
}

void tw_heap_destroy(tw_heap* heap) {
  GuardQuietly(__func__, [&] { delete static_cast<SampledHeap*>(heap); });
}

[[gnu::noinline]] void tw_report_allocation(tw_heap* heap, const void* block,
                                            size_t bytes) {
  if (heap == nullptr) return;
  if (block == nullptr || LibraryScope::IsEntered()) {
    heap->bytes_until_sample += bytes;
    return;
  }
  const unwind::Registers caller = preload::RegistersOfCaller();
  GuardQuietly(__func__, [&] {
    Recorder::Get().SampleAllocation(*static_cast<SampledHeap*>(heap),
                                     reinterpret_cast<uintptr_t>(block), bytes,
                                     caller);
  });
}

void tw_report_move(const void* from, const void* to) {
  if (LibraryScope::IsEntered()) return;
  GuardQuietly(__func__, [&] {
    Recorder::Get().MoveBlock(reinterpret_cast<uintptr_t>(from),
                              reinterpret_cast<uintptr_t>(to));
  });
}
