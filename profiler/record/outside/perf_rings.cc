#include "profiler/record/outside/perf_rings.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "profiler/record/os/linux_clock.h"
#include "profiler/symbolize/byte_reader.h"
#include "profiler/unwind/registers.h"

namespace tickwell {
namespace {

constexpr size_t kLargestRingBytes = 512 << 10;
constexpr size_t kSmallestRingBytes = 64 << 10;
constexpr size_t kSwitchRingBytes = 8 << 10;
// Enough for most stacks of a thread that has run on.
constexpr uint32_t kCopiedStackBytes = 16 << 10;

// The DWARF numbers of perf's registers, in perf's order.
#if defined(__x86_64__)
constexpr uint64_t kPerfRegisters = 0xff01ff;
constexpr int kDwarfNumbers[] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                 8, 9, 10, 11, 12, 13, 14, 15};
size_t ContextOffsetOfPerfRegister(int position) {
  return unwind::ContextOffset(kDwarfNumbers[position]);
}
#else
constexpr uint64_t kPerfRegisters = (uint64_t{1} << 33) - 1;
size_t ContextOffsetOfPerfRegister(int position) {
  return position < unwind::kRegisterCount ? unwind::ContextOffset(position)
                                           : unwind::kContextPcOffset;
}
#endif

struct SwitchRecord {
  perf_event_header header;
  pid_t pid;
  pid_t tid;
  int64_t time_ns;
};

perf_event_attr QuietEvent() {
  perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                           .size = sizeof(event),
                           .config = PERF_COUNT_SW_DUMMY};
  event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  event.exclude_kernel = event.exclude_hv = event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

// Written backwards and never consumed, so any reader finds the newest first.
perf_event_attr SwitchLog() {
  perf_event_attr event = QuietEvent();
  event.write_backward = event.sample_id_all = 1;
  return event;
}

Descriptor OpenEvent(perf_event_attr event, pid_t tid, int processor) {
  return Descriptor(syscall(SYS_perf_event_open, &event, tid, processor, -1,
                            PERF_FLAG_FD_CLOEXEC));
}

void CopyFromRing(const perf_event_mmap_page& page, uint64_t position,
                  void* out, size_t size) {
  const char* data = reinterpret_cast<const char*>(&page) + page.data_offset;
  const size_t start = position & (page.data_size - 1);
  const size_t first = std::min<size_t>(size, page.data_size - start);
  std::memcpy(out, data + start, first);
  std::memcpy(static_cast<char*>(out) + first, data, size - first);
}

void ParseSample(const perf_event_header& header, ByteReader fields,
                 PerfSample& sample) {
  sample.pid = fields.Read<pid_t>();
  sample.tid = fields.Read<pid_t>();
  sample.time_ns = fields.Read<int64_t>();
  sample.event_id = fields.Read<uint64_t>();
  sample.is_in_kernel =
      (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  sample.has_registers = fields.Read<uint64_t>() == PERF_SAMPLE_REGS_ABI_64;
  if (!sample.has_registers) return;
  for (int position = 0; position < std::popcount(kPerfRegisters); ++position) {
    const auto value = fields.Read<uint64_t>();
    std::memcpy(reinterpret_cast<char*>(&sample.context) +
                    ContextOffsetOfPerfRegister(position),
                &value, sizeof(value));
  }
  const std::string_view room = fields.Take(fields.Read<uint64_t>());
  sample.stack =
      std::as_bytes(std::span(room.substr(0, fields.Read<uint64_t>())));
}

}  // namespace

Result<std::unique_ptr<PerfRings>> PerfRings::Open(int64_t period_ns) {
  TW_RETURN_IF_ERROR(CheckPerfAllowed());
  auto rings = std::make_unique<PerfRings>();
  rings->period_ns_ = period_ns;
  perf_event_attr with_kernel = QuietEvent();
  with_kernel.exclude_kernel = 0;
  rings->sees_kernel_ = static_cast<bool>(OpenEvent(with_kernel, 0, -1));
  for (size_t bytes = kLargestRingBytes; !rings->MapAll(bytes); bytes /= 2) {
    if (errno != EPERM && errno != ENOMEM)
      return FailWithErrno("open", "perf's rings");
    if (bytes > kSmallestRingBytes) continue;
    return Fail(
        "cannot lock {} KB for each processor, for perf's rings; raise `ulimit "
        "-l` or kernel.perf_event_mlock_kb",
        (bytes + kSwitchRingBytes) >> 10);
  }
  return rings;
}

bool PerfRings::MapAll(size_t sample_bytes) {
  rings_.clear();
  const size_t page_bytes = getpagesize();
  for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF);
       ++processor) {
    ProcessorRings rings = {processor};
    rings.samples.fd = OpenEvent(QuietEvent(), 0, processor);
    if (!rings.samples.fd && errno == ENODEV) continue;
    rings.switches.fd = OpenEvent(SwitchLog(), 0, processor);
    if (!rings.samples.fd || !rings.switches.fd) return false;
    rings.samples.page = MapForWriting<perf_event_mmap_page>(
        rings.samples.fd, page_bytes + std::max(sample_bytes, page_bytes));
    const size_t switch_bytes =
        page_bytes + std::max(kSwitchRingBytes, page_bytes);
    void* log = rings.samples.page
                    ? mmap(nullptr, switch_bytes, PROT_READ, MAP_SHARED,
                           rings.switches.fd.get(), 0)
                    : MAP_FAILED;
    if (log == MAP_FAILED) {
      const int cause = errno;
      rings = {};
      errno = cause;
      return false;
    }
    rings.switches.page = {static_cast<perf_event_mmap_page*>(log),
                           {switch_bytes}};
    rings_.push_back(std::move(rings));
  }
  return true;
}

bool PerfRings::Watch(pid_t tid, Heirs heirs,
                      std::vector<Descriptor>& events) const {
  perf_event_attr clock = QuietEvent();
  clock.config = PERF_COUNT_SW_TASK_CLOCK;
  clock.sample_period = period_ns_;
  clock.sample_type |=
      PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  clock.sample_regs_user = kPerfRegisters;
  clock.sample_stack_user = kCopiedStackBytes;
  clock.exclude_kernel = !sees_kernel_;
  clock.wakeup_events = clock.mmap = 1;
  perf_event_attr switches = SwitchLog();
  switches.context_switch = 1;

  const auto add = [&](perf_event_attr event, int processor,
                       const Buffer& output) {
    event.inherit = heirs != Heirs::kNone;
    event.inherit_thread = heirs == Heirs::kThreads;
    event.disabled = event.enable_on_exec = tid == 0;
    Descriptor fd = OpenEvent(event, tid, processor);
    if (!fd && errno == EINVAL) {  // Before Linux 5.13.
      event.inherit_thread = 0;
      fd = OpenEvent(event, tid, processor);
    }
    if (!fd || ioctl(fd.get(), PERF_EVENT_IOC_SET_OUTPUT, output.fd.get()) != 0)
      return false;
    events.push_back(std::move(fd));
    return true;
  };
  return std::ranges::all_of(rings_, [&](const ProcessorRings& rings) {
    return add(switches, rings.processor, rings.switches) &&
           add(clock, rings.processor, rings.samples);
  });
}

void PerfRings::Read(size_t ring, const Listener& listener) {
  perf_event_mmap_page& page = *rings_[ring].samples.page;
  std::vector<std::byte>& record = rings_[ring].record;
  record.resize(UINT16_MAX);
  const uint64_t head = __atomic_load_n(&page.data_head, __ATOMIC_ACQUIRE);
  for (uint64_t tail = page.data_tail; tail < head;) {
    perf_event_header header;
    CopyFromRing(page, tail, &header, sizeof(header));
    if (header.size < sizeof(header)) break;
    const size_t size = header.size - sizeof(header);
    const size_t start = (tail + sizeof(header)) & (page.data_size - 1);
    // Most of a sample is room that the stack did not fill, and is not touched.
    const char* bytes =
        reinterpret_cast<const char*>(&page) + page.data_offset + start;
    if (start + size > page.data_size) {
      CopyFromRing(page, start, record.data(), size);
      bytes = reinterpret_cast<const char*>(record.data());
    }
    ByteReader fields(std::string_view(bytes, size));
    if (header.type == PERF_RECORD_SAMPLE) {
      PerfSample sample;
      ParseSample(header, fields, sample);
      listener.on_sample(sample);
    } else if (header.type == PERF_RECORD_MMAP) {
      constexpr size_t kBytesBeforePath = 28;
      const auto pid = fields.Read<pid_t>();
      fields.Take(kBytesBeforePath);
      if (!fields.ReadString().starts_with("//anon"))
        listener.on_new_module(pid);
    } else if (header.type == PERF_RECORD_LOST) {
      fields.Read<uint64_t>();
      listener.on_loss(fields.Read<uint64_t>());
    }
    __atomic_store_n(&page.data_tail, tail += header.size, __ATOMIC_RELEASE);
  }
}

std::optional<int64_t> PerfRings::LeftAfterNs(const PerfSample& sample) const {
  std::optional<int64_t> delay_ns;
  for (const ProcessorRings& rings : rings_) {
    const perf_event_mmap_page& page = *rings.switches.page;
    const uint64_t head = __atomic_load_n(&page.data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = head; at != 0; at += sizeof(SwitchRecord)) {
      // The older half may be overwritten at any moment.
      if (at - head >= page.data_size / 2) return std::nullopt;
      SwitchRecord record;
      CopyFromRing(page, at, &record, sizeof(record));
      if (record.header.type != PERF_RECORD_SWITCH) return std::nullopt;
      if (record.time_ns < sample.time_ns) break;
      if (record.tid != sample.tid) continue;
      if ((record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        return std::nullopt;
      delay_ns = record.time_ns - sample.time_ns;
    }
  }
  return delay_ns;
}

}  // namespace tickwell
