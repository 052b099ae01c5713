// Relay stands between record's channel and `tickwell record` once a VM has a
// `describe` of its own, which only the host can call. Records then go into a
// private ring, and are passed on with the names that they need.
//
// Threads: one at a time, holding the lock that guards the VMs.

#pragma once

#include "profiler/base/tables.h"
#include "profiler/record/capture/channel.h"
#include "profiler/record/capture/vm_table.h"
#include "profiler/record/stream/ring_reader.h"

namespace tickwell {

class Relay {
 public:
  // Takes over the channel, which must be open, while nothing is being posted.
  // `bell` is rung when Forward is due. Throws std::bad_alloc.
  explicit Relay(std::atomic<uint32_t>& bell);

  void Forward(const VmTable& vms);

 private:
  using Ids = Set<uint64_t, "relayed functions">;
  // The ids that the collector can name.
  struct Known {
    Ids defined;
    // In the generations in which the collector forgets them.
    Ids described;
    Ids described_earlier;
    uint32_t generation = 0;
  };

  Known& KnownOf(VmId vm);
  void Forward(const RingRecord& record, const VmTable& vms);
  void Follow(const Event& event);
  void Name(const Tick& tick, const VmTable& vms);
  void Name(VmId vm, uint64_t id, std::span<const std::byte> note,
            const VmTable& vms);

  Channel& channel_;
  const Ring to_collector_;
  RingEnds ends_ = {};
  RingReader reader_;
  int64_t distrusted_until_ns_ = -1;
  std::vector<Known> known_;  // By VM.
  uint32_t generation_ = 0;
};

}  // namespace tickwell
