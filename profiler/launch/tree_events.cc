#include "profiler/launch/tree_events.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "profiler/record/os/linux_clock.h"

namespace tickwell {
namespace {

constexpr size_t kPerfRingBytes = 64 << 10;

// Each record ends with its time.
struct PerfRecord {
  perf_event_header header;
  uint32_t pid;
  uint32_t second_id;  // A fork's parent, or else the thread.
  union {
    uint32_t forked_tid;
    uint64_t value;
    char name[16];
  };
  uint64_t rest[4];
};

std::optional<TreeEvent> Interpret(const PerfRecord& record) {
  using Kind = TreeEvent::Kind;
  const auto pid = static_cast<pid_t>(record.pid);
  switch (record.header.type) {
    case PERF_RECORD_FORK:
      if (record.forked_tid != record.pid) return std::nullopt;  // A thread.
      return TreeEvent{Kind::kFork, pid, static_cast<pid_t>(record.second_id)};
    case PERF_RECORD_COMM:
      if (record.second_id != record.pid) return std::nullopt;
      return TreeEvent{
          (record.header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0
              ? Kind::kExec
              : Kind::kRename,
          pid, 0,
          std::string(record.name, strnlen(record.name, sizeof(record.name)))};
    case PERF_RECORD_READ:
      return TreeEvent{Kind::kThreadExit, pid, 0, "",
                       static_cast<int64_t>(record.value)};
    case PERF_RECORD_LOST:
      return TreeEvent{Kind::kLost};
    default:
      return std::nullopt;
  }
}

void ReadPerfRing(perf_event_mmap_page& page, std::vector<TreeEvent>& events) {
  const char* data = reinterpret_cast<const char*>(&page) + page.data_offset;
  const auto copy = [&](uint64_t from, void* to, size_t size) {
    for (size_t i = 0; i < size; ++i) {
      static_cast<char*>(to)[i] = data[(from + i) & (page.data_size - 1)];
    }
  };
  const uint64_t head = __atomic_load_n(&page.data_head, __ATOMIC_ACQUIRE);
  for (uint64_t at = page.data_tail; at < head;) {
    PerfRecord record = {};
    copy(at, &record.header, sizeof(record.header));
    const size_t size = record.header.size;
    if (size < sizeof(record.header) + sizeof(uint64_t)) break;
    copy(at, &record, std::min(size, sizeof(record)));
    if (std::optional<TreeEvent> event = Interpret(record)) {
      copy(at + size - sizeof(uint64_t), &event->time_ns, sizeof(uint64_t));
      events.push_back(std::move(*event));
    }
    at += size;
  }
  __atomic_store_n(&page.data_tail, head, __ATOMIC_RELEASE);
}

}  // namespace

std::unique_ptr<TreeEvents> TreeEvents::Open() {
  if (!CheckPerfAllowed()) return nullptr;
  auto events = std::make_unique<TreeEvents>();
  // The kernel swaps the events of two tasks that have equal sets, and a task
  // that ends with the originals reports no time. One that is not inherited
  // keeps the originals here.
  perf_event_attr anchor = {.type = PERF_TYPE_SOFTWARE,
                            .size = sizeof(anchor),
                            .config = PERF_COUNT_SW_DUMMY};
  anchor.disabled = anchor.exclude_kernel = anchor.exclude_hv = 1;
  events->anchor_ = Descriptor(
      syscall(SYS_perf_event_open, &anchor, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  // An inherited event has a ring only if it is tied to a processor. A thread's
  // time goes into every processor's ring from wherever it ends, which is safe
  // only in a ring that gets nothing else.
  for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF);
       ++processor) {
    const bool is_added =
        events->Add(processor, false) && events->Add(processor, true);
    if (!is_added && errno != ENODEV) return nullptr;
  }
  return events;
}

bool TreeEvents::Add(int processor, bool counts_time) {
  perf_event_attr event = {};
  event.type = PERF_TYPE_SOFTWARE;
  event.size = sizeof(event);
  event.config = counts_time ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY;
  event.sample_type = PERF_SAMPLE_TIME;
  event.inherit_stat = counts_time;
  event.task = event.comm = event.comm_exec = !counts_time;
  event.inherit = event.disabled = event.enable_on_exec = 1;
  // Ordinary users must ask for this. The count includes system time anyway.
  event.exclude_kernel = event.exclude_hv = 1;
  event.sample_id_all = event.use_clockid = event.watermark = 1;
  event.clockid = CLOCK_MONOTONIC;
  const size_t page_bytes = getpagesize();
  const size_t ring_bytes = std::max(kPerfRingBytes, page_bytes);
  event.wakeup_watermark = ring_bytes / 4;
  Descriptor fd(syscall(SYS_perf_event_open, &event, 0, processor, -1,
                        PERF_FLAG_FD_CLOEXEC));
  auto ring =
      fd ? MapForWriting<perf_event_mmap_page>(fd, page_bytes + ring_bytes)
         : nullptr;
  if (ring == nullptr) return false;
  sources_.push_back({std::move(fd), std::move(ring), counts_time});
  return true;
}

std::vector<TreeEvent> TreeEvents::Take() {
  std::vector<TreeEvent> events;
  // Times first, so that the fork of each process that has one is read too.
  for (const bool counts_time : {true, false}) {
    for (Source& source : sources_) {
      if (source.counts_time == counts_time) ReadPerfRing(*source.ring, events);
    }
  }
  std::ranges::stable_sort(events, {}, &TreeEvent::time_ns);
  return events;
}

int64_t TreeEvents::TotalCpuNs() const {
  int64_t total_ns = 0;
  for (const Source& source : sources_) {
    int64_t count = 0;
    if (source.counts_time && read(source.fd.get(), &count, sizeof(count)) > 0)
      total_ns += count;
  }
  return total_ns;
}

std::vector<int> TreeEvents::descriptors() const {
  std::vector<int> fds;
  fds.reserve(sources_.size());
  for (const Source& source : sources_) fds.push_back(source.fd.get());
  return fds;
}

}  // namespace tickwell
