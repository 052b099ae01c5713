#include "profiler/record/own_stream.h"

#include <sys/mman.h>

#include "profiler/record/capture/mistakes.h"
#include "profiler/unwind/jit_rules.h"

namespace tickwell {
namespace {

constinit StreamHeader own_header = {};

}  // namespace

std::span<std::byte> MapRingMemory(size_t bytes) {
  // MAP_STACK keeps huge pages away, which would make every page resident.
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), bytes};
}

bool DescribeInHost(const tw_vm_options* vm, uint64_t id,
                    std::span<const std::byte> note, tw_function& function) {
  return vm != nullptr && vm->describe != nullptr &&
         vm->describe(vm->user, id, note.data(), note.size(), &function) != 0;
}

OwnStream::OwnStream(std::atomic<uint32_t>& bell)
    : header_(own_header), bell_(bell) {
  Channel::Of(ChannelId::kOwn).Open(header_, nullptr);
}

void OwnStream::Reserve(uint32_t max_depth) {
  Channel& channel = Channel::Of(ChannelId::kOwn);
  const size_t bytes = RingBytesFor(max_depth);
  if (bytes <= channel.route().ring.size()) return;
  Drain();
  const Ring ring(header_.ends, MapRingMemory(bytes));
  reader_ = RingReader(ring, header_.ends.head);
  header_.ends.tail = header_.ends.head.load();
  channel.SetRoute({ring, &bell_});
}

void OwnStream::Drain(bool is_final) {
  // The caller may now free a function that the unread ticks have the id of.
  if (!ReadWholeRound(reader_, [&] { replayer_.Replay(reader_); })) {
    replayer_.DistrustTicksUntil(NowNs());
  }
  replayer_.Settle(header_.counts, is_final);
}

void OwnStream::DrainWithoutWriters(bool reads_ticks) {
  if (!reads_ticks) replayer_.DistrustTicksUntil(NowNs());
  reader_.BeginRound(/*writers_are_gone=*/true);
  replayer_.Replay(reader_);
}

bool OwnStream::Describe(VmId vm, Describer, uint64_t id,
                         std::span<const std::byte> note,
                         tw_function& function) {
  return DescribeInHost(vms_.Find(vm), id, note, function);
}

uintptr_t OwnStream::FunctionStart(uint64_t code) {
  return unwind::FunctionStart(unwind::CodeAddress{code});
}

std::string OwnStream::SystemNameOf(ThreadKey thread) {
  return SystemThreadName(thread.tid);
}

void OwnStream::OnMistake(const char* message) { ReportMistake(message); }

void OwnStream::OnCodeOfDeadVm(uintptr_t start, size_t length) {
  unwind::RemoveJitRules({start, start + length});
}

}  // namespace tickwell
