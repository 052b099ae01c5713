#include "profiler/record/tree/live_heap.h"

#include <algorithm>

namespace tickwell {
namespace {

// Weights are whole, or binary fractions, so that a free cancels its allocation
// exactly.
double RoundWeight(double weight) {
  constexpr double kRounder = 0x1p52;  // Spares the library a need for libm.
  return weight + kRounder - kRounder;
}

double ObjectsOf(const SampledBlock& block) {
  constexpr double kSteps = 1024;
  return RoundWeight(kSteps * block.weight_bytes /
                     std::max<uint64_t>(block.bytes, 1)) /
         kSteps;
}

// A damaged stream may give any length.
uint64_t EndOfRange(uint64_t start, uint64_t bytes) {
  return start + std::min(bytes, UINT64_MAX - start);
}

}  // namespace

void LiveHeap::Add(uint32_t thread, const Sample& sample,
                   const SampledBlock& block) {
  const Block live = {thread, sample, static_cast<double>(block.weight_bytes),
                      ObjectsOf(block)};
  if ((block.serial & SampledBlock::kMapBit) != 0)
    return AddMap(block.serial ^ SampledBlock::kMapBit, block.bytes, live);
  Free(block.serial);  // One at the same address, whose free was not seen.
  blocks_.reserve(blocks_.size() + 1);
  Allocate(live);
  blocks_.try_emplace(block.serial, live);
}

void LiveHeap::Free(uint64_t serial) {
  const auto found = blocks_.find(serial);
  if (found == blocks_.end()) return;
  const Block block = found->second;
  blocks_.erase(found);
  Release(block);
}

// As with realloc, a new size counts as a free and an allocation.
void LiveHeap::Remap(const RemapRecord& change) {
  std::optional<Block> moved;
  if (const auto map = maps_.find(change.from);
      map != maps_.end() && change.to_bytes != 0) {
    moved = map->second.block;
    moved->bytes = RoundWeight(moved->bytes * change.to_bytes /
                               (map->second.end - map->first));
  }
  Unmap(change.from, EndOfRange(change.from, change.from_bytes));
  if (moved) AddMap(change.to, change.to_bytes, *moved);
}

void LiveHeap::Allocate(const Block& block) {
  builder_.AddRow(block.thread, block.sample,
                  types_.Select({.allocated_bytes = block.bytes,
                                 .live_bytes = block.bytes,
                                 .allocated_objects = block.objects,
                                 .live_objects = block.objects}));
}

void LiveHeap::Release(Block block) {
  block.sample.ticks = 0;
  builder_.AddRow(block.thread, block.sample,
                  types_.Select({.live_bytes = -block.bytes,
                                 .live_objects = -block.objects}));
}

void LiveHeap::AddMap(uint64_t start, uint64_t bytes, const Block& block) {
  const uint64_t end = EndOfRange(start, bytes);
  if (end == start) return;
  Unmap(start, end);
  Allocate(block);
  maps_.insert({start, {end, block}});
}

void LiveHeap::Unmap(uint64_t start, uint64_t end) {
  auto map = maps_.upper_bound(start);
  if (map != maps_.begin() && std::prev(map)->second.end > start) --map;
  while (start < end && map != maps_.end() && map->first < end) {
    const uint64_t first = map->first;
    auto [last, gone] = map->second;
    map = maps_.erase(map);
    const double weight_of_byte = gone.bytes / (last - first);
    for (const auto& [from, to] :
         {std::pair(first, start), std::pair(end, last)}) {
      if (from >= to) continue;
      Block kept = gone;
      kept.bytes =
          std::min(gone.bytes, RoundWeight(weight_of_byte * (to - from)));
      maps_.insert({from, {to, kept}});
      gone.bytes -= kept.bytes;
      gone.objects = 0;
    }
    Release(gone);
  }
}

}  // namespace tickwell
