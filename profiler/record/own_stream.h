// OwnStream is the reading end of a process's own channel. It keeps all that
// the runtimes have said, whether or not a profile is running, and calls their
// VMs for names.
//
// Threads: hold mutex() for everything.

#pragma once

#include <sched.h>

#include <mutex>

#include "profiler/record/capture/channel.h"
#include "profiler/record/capture/vm_table.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/replay/replayer.h"

namespace tickwell {

// Memory for a ring that only this process uses. Throws std::bad_alloc. It is
// never unmapped, since a stuck handler may still hold room in it.
std::span<std::byte> MapRingMemory(size_t bytes);

// Calls read() until the reader has all that was begun before now. Another
// thread finishes its record within microseconds, unless a debugger has stopped
// it. Returns false if one did not.
template <typename Read>
bool ReadWholeRound(RingReader& reader, Read read) {
  constexpr int64_t kWriterPatienceNs = 200 * kMillisecondNs;
  reader.BeginRound();
  read();
  if (!reader.is_held_up()) return true;
  const int64_t deadline_ns = NowNs() + kWriterPatienceNs;
  while (reader.is_held_up() && NowNs() < deadline_ns) {
    sched_yield();
    read();
  }
  return !reader.is_held_up();
}

// As HostAccess::Describe.
bool DescribeInHost(const tw_vm_options* vm, uint64_t id,
                    std::span<const std::byte> note, tw_function& function);

class OwnStream final : private HostAccess {
 public:
  // `bell` is rung when the ring wants draining.
  explicit OwnStream(std::atomic<uint32_t>& bell);

  // Makes the ring large enough. Only while nothing is being sampled or posted.
  void Reserve(uint32_t max_depth);
  // See Replayer::Settle.
  void Drain(bool is_final = false);
  bool is_drained() const { return header_.ends.head == header_.ends.tail; }
  // In a copy of the process, where the other threads are gone.
  void DrainWithoutWriters(bool reads_ticks);

  std::mutex& mutex() { return mutex_; }
  Replayer& replayer() { return replayer_; }
  VmTable& vms() { return vms_; }

 private:
  bool Describe(VmId vm, Describer, uint64_t id,
                std::span<const std::byte> note,
                tw_function& function) override;
  uintptr_t FunctionStart(uint64_t code) override;
  std::string SystemNameOf(ThreadKey thread) override;
  void AskForNotesAgain() override { ++header_.note_generation; }
  void OnMistake(const char* message) override;
  void OnCodeOfDeadVm(uintptr_t start, size_t length) override;

  StreamHeader& header_;
  std::mutex mutex_;
  std::atomic<uint32_t>& bell_;
  RingReader reader_;
  VmTable vms_;
  Replayer replayer_{*this};
};

}  // namespace tickwell
