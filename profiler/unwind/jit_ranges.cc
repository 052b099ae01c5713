#include "profiler/unwind/jit_ranges.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "profiler/unwind/reclaim.h"

namespace tickwell::unwind {
namespace {

// One node in four reaches the next level: enough for millions of ranges.
constexpr int kJitLevels = 10;

struct JitNode;
using JitLinks = std::array<std::atomic<JitNode*>, kJitLevels>;

struct JitNode : Retirable {
  JitRange range;
  JitLinks next;
};

constinit JitLinks jit_head;
uint64_t jit_random = 1;

int RandomHeight() {
  jit_random = jit_random * 6364136223846793005 + 1442695040888963407;
  return std::min(kJitLevels, 1 + std::countl_zero(jit_random) / 2);
}

// The first node that ends after `address`. `before` receives, for each level,
// the links that lead there.
SIGNAL_SAFE JitNode* SeekJitNode(uintptr_t address, JitLinks** before) {
  JitLinks* links = &jit_head;
  JitNode* node = nullptr;
  for (int level = kJitLevels - 1; level >= 0; --level) {
    while ((node = (*links)[level]) != nullptr &&
           node->range.code.end <= address) {
      links = &node->next;
    }
    if (before != nullptr) before[level] = links;
  }
  return node;
}

}  // namespace

Rule FindJitRule(uintptr_t address) {
  if (jit_head[0] == nullptr) return Rule(Rule::kNoInformation);
  const ReadSection section;
  const JitNode* node = SeekJitNode(address, nullptr);
  if (node == nullptr || !node->range.code.Contains(address)) {
    return Rule(Rule::kNoInformation);
  }
  const JitRange& range = node->range;
  return range.table ? range.table->Find(address - range.code.start)
                     : range.rule;
}

void InsertJitRange(JitRange range) {
  JitLinks* before[kJitLevels];
  SeekJitNode(range.code.start, before);
  auto* node = new JitNode;
  node->range = std::move(range);
  const int height = RandomHeight();
  for (int level = 0; level < height; ++level) {
    node->next[level].store((*before[level])[level], std::memory_order_relaxed);
    (*before[level])[level] = node;
  }
}

void TakeJitRanges(AddressRange code, std::vector<JitRange>* taken) {
  JitLinks* before[kJitLevels];
  JitNode* node = SeekJitNode(code.start, before);
  while (node != nullptr && node->range.code.start < code.end) {
    if (taken != nullptr) taken->push_back(node->range);
    for (int level = kJitLevels - 1; level >= 0; --level) {
      std::atomic<JitNode*>& link = (*before[level])[level];
      if (link == node) link = node->next[level].load();
    }
    Retire(std::unique_ptr<Retirable>(std::exchange(node, node->next[0])));
  }
  FreeRetired();
}

}  // namespace tickwell::unwind
