#include "profiler/record/stream/ring_reader.h"

#include <utility>

namespace tickwell {
namespace {

// An empty ring starts again after this much, so that the rest of its pages are
// never touched unless the reader falls behind.
constexpr uint64_t kRewindBytes = 256 << 10;

}  // namespace

void RingReader::BeginRound(bool writers_are_gone) {
  if (ring_.size() == 0 || is_broken_) return;
  writers_are_gone_ = writers_are_gone;
  const uint64_t head = ring_.ends().head.load(std::memory_order_acquire);
  is_broken_ = head - tail_ > ring_.size() || head % sizeof(RecordHeader) != 0;
  damage_ += is_broken_;
  end_ = is_broken_ ? tail_ : head;
}

std::optional<RingRecord> RingReader::Next() {
  if (ring_.size() == 0 || is_broken_) return std::nullopt;
  while (true) {
    if (ring_.ends().tail.load(std::memory_order_relaxed) != tail_) {
      ring_.ends().tail.store(tail_, std::memory_order_release);
    }
    if (tail_ == end_) break;
    if (!IsFinished(tail_)) {
      if (!writers_are_gone_) return std::nullopt;
      SkipToNextStamp();
      continue;
    }
    const RecordHeader* header = ring_.HeaderAt(tail_);
    const uint32_t size =
        __atomic_load_n(&header->payload_bytes, __ATOMIC_RELAXED);
    const uint64_t total_bytes = RecordHeader::TotalBytes(size);
    if (total_bytes > end_ - tail_ || total_bytes > ring_.BytesToEnd(tail_)) {
      SkipToNextStamp();
      continue;
    }
    tail_ += total_bytes;
    if (auto record =
            Take(static_cast<uint32_t>(header->kind),
                 {reinterpret_cast<const std::byte*>(header + 1), size})) {
      return record;
    }
  }
  Rewind();
  return std::nullopt;
}

uint64_t RingReader::TakeDamage() { return std::exchange(damage_, 0); }

bool RingReader::IsFinished(uint64_t position) const {
  return __atomic_load_n(&ring_.HeaderAt(position)->stamp, __ATOMIC_ACQUIRE) ==
         RecordHeader::StampAt(position);
}

void RingReader::SkipToNextStamp() {
  ++damage_;
  pieces_.reset();
  do {
    tail_ += sizeof(RecordHeader);
  } while (tail_ != end_ && !IsFinished(tail_));
}

std::optional<RingRecord> RingReader::Take(uint32_t bits,
                                           std::span<const std::byte> payload) {
  const auto kind = static_cast<RecordKind>(bits & ~kEndsPieces);
  if (kind == RecordKind::kPadding) return std::nullopt;
  const bool is_last_piece = (bits & kEndsPieces) != 0;
  if (kind == RecordKind::kFirstPiece) {
    pieces_.emplace();
  } else if (kind != RecordKind::kPiece && !is_last_piece) {
    record_.assign(payload.begin(), payload.end());
    return RingRecord{kind, record_};
  }
  // Taken out, so that running out of memory leaves no record with a hole.
  std::optional<std::vector<std::byte>> pieces = std::exchange(pieces_, {});
  if (!pieces || pieces->size() + payload.size() > kMaxRecordBytes) {
    damage_ += is_last_piece;
    return std::nullopt;
  }
  pieces->insert(pieces->end(), payload.begin(), payload.end());
  if (!is_last_piece) {
    pieces_ = std::move(pieces);
    return std::nullopt;
  }
  record_ = std::move(*pieces);
  return RingRecord{kind, record_};
}

void RingReader::Rewind() {
  const uint64_t left = ring_.BytesToEnd(tail_);
  uint64_t head = tail_;
  if (ring_.size() - left < kRewindBytes ||
      !ring_.ends().head.compare_exchange_strong(head, tail_ + left)) {
    return;
  }
  end_ = tail_ += left;
  ring_.ends().tail.store(tail_, std::memory_order_release);
}

}  // namespace tickwell
