// RingReader takes records out of a ring that it does not trust. Whatever the
// writers do, it stays inside the ring, gets each byte once, and does work in
// proportion to the ring's size.
//
// Threads: one at a time.

#pragma once

#include <optional>
#include <vector>

#include "profiler/record/stream/ring.h"

namespace tickwell {

inline constexpr size_t kMaxRecordBytes = 256 << 20;

struct RingRecord {
  RecordKind kind;  // It may be none that is known.
  // A copy, aligned to 8 bytes, and valid until the next record is read.
  std::span<const std::byte> payload;
};

class RingReader {
 public:
  RingReader() = default;
  explicit RingReader(const Ring& ring, uint64_t start = 0)
      : ring_(ring), tail_(start), end_(start) {}

  // Starts a round, which ends with the last record that has been begun by now.
  // `writers_are_gone` passes over records that will never be finished.
  void BeginRound(bool writers_are_gone = false);
  // Also gives the last record's room back, so a writer that sees the tail pass
  // knows that its record has been dealt with. If memory runs out, the record
  // is dropped and this throws std::bad_alloc.
  std::optional<RingRecord> Next();
  // Whether the round has stopped short, at a record that is being written.
  bool is_held_up() const { return tail_ != end_; }

  // How many pieces of damage have been met since the last call.
  uint64_t TakeDamage();

 private:
  bool IsFinished(uint64_t position) const;
  void SkipToNextStamp();
  std::optional<RingRecord> Take(uint32_t bits,
                                 std::span<const std::byte> payload);
  void Rewind();

  Ring ring_;
  uint64_t tail_ = 0;
  uint64_t end_ = 0;
  bool writers_are_gone_ = false;
  bool is_broken_ = false;
  uint64_t damage_ = 0;
  std::vector<std::byte> record_;
  std::optional<std::vector<std::byte>> pieces_;
};

}  // namespace tickwell
