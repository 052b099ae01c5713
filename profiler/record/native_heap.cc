#include "profiler/record/native_heap.h"

#include <cerrno>

#include "profiler/record/capture/allocation_sampler.h"
#include "profiler/record/capture/sampler.h"
#include "profiler/record/guest.h"
#include "profiler/record/os/library_scope.h"

namespace tickwell {
namespace {

constinit std::atomic<bool> has_sampled_maps = false;

uint64_t WeighNativeBlock(preload::Countdown& countdown, size_t bytes) {
  const uint32_t interval = guest::AllocationInterval();
  if (interval == 0) {
    countdown = {.bytes_left = preload::kIdleGapBytes};
    return 0;
  }
  const uint64_t weight = WeighBytes(countdown, bytes, interval);
  return LibraryMark::IsEntered() ? 0 : weight;
}

bool SampleNativeBlock(const preload::Allocation& allocation,
                       const unwind::Registers& caller) {
  Channel& channel = Channel::Of(ChannelId::kRecord);
  if (!channel.is_on()) return false;
  // To register a thread would be to call malloc from inside it.
  ThreadState* thread = CurrentThread();
  if (thread == nullptr) channel.Add(Count::kThreadUnknown);
  // A thread that is in a sample has allocated for us.
  if (thread == nullptr || thread->is_busy) return false;

  const LibraryMark mark;
  const int saved_errno = errno;
  if (allocation.is_map) has_sampled_maps = true;
  const uint64_t serial =
      reinterpret_cast<uintptr_t>(allocation.block) |
      (allocation.is_map ? SampledBlock::kMapBit : SampledBlock::kMallocBit);
  TakeSampleInCall(
      *thread, channel,
      {.registers = caller,
       .block = {serial, allocation.bytes, allocation.weight_bytes},
       .source = TickSource::kAllocation});
  if (channel.IsFillingUp()) guest::AwaitCollector();
  errno = saved_errno;
  return true;
}

template <typename Record>
void SendHeapChange(RecordKind kind, const Record& record) {
  const Channel& channel = Channel::Of(ChannelId::kRecord);
  if (!guest::IsRecorded()) return;
  channel.Send(kind, record);
  if (!channel.IsFillingUp() || LibraryMark::IsEntered()) return;
  const int saved_errno = errno;
  guest::AwaitCollector();
  errno = saved_errno;
}

void FreeNativeBlock(const void* block) {
  SendHeapChange(RecordKind::kBlockFreed,
                 reinterpret_cast<uintptr_t>(block) | SampledBlock::kMallocBit);
}

void LoseNativeBlock(const void* block) {
  Channel::Of(ChannelId::kRecord).Add(Count::kBlocksUntracked);
  FreeNativeBlock(block);
}

void RemapNativeMemory(const void* from, size_t from_bytes, const void* to,
                       size_t to_bytes) {
  if (!has_sampled_maps) return;
  SendHeapChange(RecordKind::kRemap,
                 RemapRecord{reinterpret_cast<uintptr_t>(from), from_bytes,
                             reinterpret_cast<uintptr_t>(to), to_bytes});
}

}  // namespace

constinit const preload::HeapHooks kHeapHooks = {.weigh = WeighNativeBlock,
                                                 .sample = SampleNativeBlock,
                                                 .free = FreeNativeBlock,
                                                 .lose = LoseNativeBlock,
                                                 .remap = RemapNativeMemory};

}  // namespace tickwell
