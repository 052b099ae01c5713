#include "profiler/analysis/stack_draft.h"

#include <bit>
#include <cstdint>
#include <span>

namespace tickwell {
namespace {

// Of all the frames of each stack, so that twins are known before their parents
// have been merged.
std::vector<uint32_t> HashStacks(std::span<const StackTable::Row> rows) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  std::vector<uint32_t> hashes(rows.size(), 1);
  for (size_t row = 1; row < rows.size(); ++row) {
    const auto [parent, frame] = rows[row];
    uint64_t mixed = uint64_t{hashes[Index(parent)]} << 32 | Index(frame);
    mixed *= kOddMultiplier;
    hashes[row] = (mixed ^ mixed >> 32) * kOddMultiplier >> 32;
  }
  return hashes;
}

// Says of every hash that occurs twice that it may, and wrongly so of at most
// about one in eight of the others.
class RepeatFilter {
 public:
  explicit RepeatFilter(std::span<const uint32_t> hashes)
      : words_(std::bit_ceil(hashes.size() * kSlotsPerHash / 32 + 1)) {
    for (const uint32_t hash : hashes) {
      Word& word = words_[WordOf(hash)];
      word.seen_twice |= word.seen & BitOf(hash);
      word.seen |= BitOf(hash);
    }
  }

  bool MayRepeat(uint32_t hash) const {
    return (words_[WordOf(hash)].seen_twice & BitOf(hash)) != 0;
  }

 private:
  static constexpr size_t kSlotsPerHash = 8;

  struct Word {
    uint32_t seen = 0;
    uint32_t seen_twice = 0;
  };

  size_t WordOf(uint32_t hash) const { return hash / 32 & (words_.size() - 1); }
  static uint32_t BitOf(uint32_t hash) { return 1U << hash % 32; }

  std::vector<Word> words_;
};

// The rows that may have a twin, in order.
std::vector<uint32_t> FindSuspects(std::span<const StackTable::Row> rows) {
  std::vector<uint32_t> hashes = HashStacks(rows);
  const RepeatFilter filter(hashes);
  // The list overwrites hashes that have been read.
  size_t count = 0;
  for (uint32_t row = 1; row < rows.size(); ++row) {
    const bool is_suspect = filter.MayRepeat(hashes[row]);
    hashes[count] = row;
    count += is_suspect;
  }
  hashes.resize(count);
  return hashes;
}

}  // namespace

std::vector<StackId> StackDraft::Finish(StackTable& table) && {
  const std::vector<uint32_t> suspects = FindSuspects(rows_);
  Map<uint64_t, StackId, "rows that may repeat"> known;
  known.reserve(suspects.size());
  std::vector<StackId> merged(rows_.size());
  uint32_t size = 1;
  auto suspect = suspects.begin();
  for (uint32_t row = 1; row < rows_.size(); ++row) {
    const StackId parent = merged[Index(rows_[row].parent)];
    const FrameId frame = rows_[row].frame;
    StackId stack{size};
    if (suspect != suspects.end() && *suspect == row) {
      ++suspect;
      const uint64_t key = uint64_t{Index(parent)} << 32 | Index(frame);
      stack = known.try_emplace(key, stack).first->second;
    }
    if (stack == StackId{size}) rows_[size++] = {parent, frame};
    merged[row] = stack;
  }
  rows_.resize(size);
  table = StackTable(std::move(rows_));
  return merged;
}

}  // namespace tickwell
