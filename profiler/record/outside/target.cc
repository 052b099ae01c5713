#include "profiler/record/outside/target.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "profiler/process/access.h"
#include "profiler/process/proc_files.h"
#include "profiler/record/capture/stack_capture.h"
#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

// How far a stack is searched when the native frames do not tell its extent.
constexpr uintptr_t kSearchedStackBytes = 256 << 10;

Descriptor OpenMemoryOf(pid_t pid) {
  return Descriptor(
      open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
}

// A C library keeps a thread's robust list at the top of its stack.
adapter::Range StackOfRunningThread(const CodeView& view, pid_t pid,
                                    pid_t tid) {
  uintptr_t top = 0;
  size_t size = 0;
  if (tid != pid) syscall(SYS_get_robust_list, tid, &top, &size);
  const MappedRegion* region = RegionAround(view.regions, top);
  if (region == nullptr) {
    const auto main =
        std::ranges::find(view.regions.rbegin(), view.regions.rend(), "[stack]",
                          &MappedRegion::path);
    if (tid != pid || main == view.regions.rend()) return {};
    // It may have grown since the map was read.
    return {main->range.end - kSearchedStackBytes, main->range.end};
  }
  return {std::max(region->range.start, top - kSearchedStackBytes), top};
}

// Null if the map accounts for every frame. Otherwise it may be out of date.
const TickFrame* FirstFrameOutsideModules(const CapturedTick& tick) {
  for (const TickFrame& frame : tick.frames) {
    if (frame.raw.kind <= FrameKind::kFoldedNative &&
        frame.raw.value >> unwind::kAddressBits == 0)
      return &frame;
  }
  return nullptr;
}

}  // namespace

Result<std::shared_ptr<Target>> Target::Open(pid_t pid,
                                             const TargetSettings& settings) {
  Descriptor memory = OpenMemoryOf(pid);
  const std::string status = ReadProcessFile(pid, "status");
  const std::vector<uint64_t> uids = StatusNumbers(status, "Uid");
  const std::vector<uint64_t> gids = StatusNumbers(status, "Gid");
  if (!memory || uids.empty() || gids.empty()) {
    TW_RETURN_IF_ERROR(CheckReadable(pid));
    return Fail("cannot read process {}", pid);
  }
  const size_t bytes = sizeof(StreamHeader) + RingBytesFor(settings.max_depth);
  void* stream =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stream == MAP_FAILED) return FailWithErrno("map", "memory for samples");
  auto target = std::make_shared<Target>(
      pid, std::move(memory), settings,
      TargetStream({static_cast<StreamHeader*>(stream), Unmapper{bytes}},
                   bytes),
      /*has_own_capture=*/false);
  target->files_.emplace(ucred{pid, static_cast<uid_t>(uids.back()),
                               static_cast<gid_t>(gids.back())});
  preload::Notice& notice = target->stream_.header().notice;
  notice.pid = OwnIdOf(pid, pid);
  target->has_own_ids_ = notice.pid != pid;
  ReadProcFile(fmt::format("/proc/{}/comm", pid))
      .copy(notice.name, sizeof(notice.name));
  return target;
}

std::shared_ptr<Target> Target::Join(pid_t pid, const TargetSettings& settings,
                                     const TargetStream& stream) {
  Descriptor memory = OpenMemoryOf(pid);
  if (!memory) return nullptr;
  return std::make_shared<Target>(pid, std::move(memory), settings, stream,
                                  /*has_own_capture=*/true);
}

Target::Target(pid_t pid, Descriptor memory, const TargetSettings& settings,
               TargetStream stream, bool has_own_capture)
    : pid_(pid),
      start_ns_(NowNs()),
      settings_(settings),
      has_own_capture_(has_own_capture),
      stream_(std::move(stream)),
      code_(pid, std::move(memory), stream_, settings.finders, has_own_capture),
      buffers_(settings.walker_count) {}

std::shared_ptr<TargetThread> Target::Thread(pid_t tid,
                                             std::optional<ThreadKey> key) {
  const std::lock_guard lock(threads_mutex_);
  std::shared_ptr<TargetThread>& thread = threads_[tid];
  if (thread != nullptr && (!key || key->serial == thread->key.serial))
    return thread;
  ++threads_version_;
  thread = std::make_shared<TargetThread>();
  thread->tid = tid;
  thread->first_seen_ns = NowNs();
  thread->event_ids.resize(settings_.walker_count);
  if (key) {
    thread->key = *key;
    return thread;
  }
  thread->key = {++last_serial_, static_cast<uint64_t>(
                                     has_own_ids_ ? OwnIdOf(pid_, tid) : tid)};
  thread->first_name =
      ReadProcFile(fmt::format("/proc/{}/task/{}/comm", pid_, tid));
  stream_.Post(RecordKind::kThreadStart, ThreadRecord{thread->key});
  return thread;
}

void Target::EndThread(pid_t tid) {
  // The collector has had time to ask for the name of an older one.
  constexpr int64_t kShortLifeNs = 200 * kMillisecondNs;
  const std::lock_guard lock(threads_mutex_);
  const auto ended = threads_.extract(tid);
  ++threads_version_;
  if (!ended || has_own_capture_) return;
  const TargetThread& thread = *ended.mapped();
  ThreadRecord record = {thread.key};
  if (NowNs() - thread.first_seen_ns < kShortLifeNs)
    thread.first_name.copy(record.name, sizeof(record.name));
  stream_.Post(RecordKind::kThreadEnd, record);
}

void Target::EndOwnThread(ThreadKey key) {
  const std::lock_guard lock(threads_mutex_);
  // In a PID namespace it is left for the poller to find gone.
  const auto found = threads_.find(static_cast<pid_t>(key.tid));
  if (found == threads_.end() || found->second->key.serial != key.serial)
    return;
  threads_.erase(found);
  ++threads_version_;
}

std::vector<std::shared_ptr<TargetThread>> Target::Threads() const {
  const std::lock_guard lock(threads_mutex_);
  std::vector<std::shared_ptr<TargetThread>> threads;
  threads.reserve(threads_.size());
  for (const auto& [tid, thread] : threads_) threads.push_back(thread);
  return threads;
}

CapturedTick Target::Walk(size_t walker, TargetThread& thread,
                          const Sighting& sighting, Counts& counts) {
  SampleBuffers::Owner& buffers = buffers_[walker];
  if (buffers == nullptr) buffers = SampleBuffers::Create(settings_.max_depth);
  if (buffers == nullptr) throw std::bad_alloc();
  const std::shared_ptr<const CodeView> view = code_.view();
  const CapturedTick tick = WalkIn(*view, *buffers, thread, sighting, counts);
  const TickFrame* stray = FirstFrameOutsideModules(tick);
  if (stray == nullptr) return tick;
  const MappedRegion* region = RegionAround(view->regions, stray->raw.value);
  if ((region != nullptr && region->is_executable) || !code_.Refresh())
    return tick;
  Discard(walker, tick);
  return WalkIn(*code_.view(), *buffers, thread, sighting, counts);
}

CapturedTick Target::WalkIn(const CodeView& view, SampleBuffers& buffers,
                            TargetThread& thread, const Sighting& sighting,
                            Counts& counts) {
  const bool is_running = sighting.context == nullptr && sighting.pc == 0;
  const uintptr_t sp = sighting.context != nullptr
                           ? unwind::RegistersOf(*sighting.context).sp
                           : sighting.sp;
  unwind::AddressSpace space = code_.SpaceOf(view);
  space.copied = {
      sp, std::max(sp, (sp + sighting.stack.size()) & -unwind::kPageBytes)};
  space.copy = sighting.stack.data();
  if (sighting.has_moved) {
    const MappedRegion* stack = RegionAround(view.regions, sp);
    space.stale = {
        sp, stack != nullptr ? stack->range.end : sp + kSearchedStackBytes};
  }
  unwind::SafeReader reader(buffers.page_copies, space);
  SharedCounts found;
  StackCapture capture({.occasion = TW_WALK_BLOCKED_THREAD,
                        .ucontext = sighting.context,
                        .thread_id = thread.key.tid},
                       buffers, reader, found,
                       stream_.header().note_generation);
  adapter::OtherThread seen = {.is_running = is_running, .hints = thread.hints};
  if (!is_running) {
    const unwind::WalkResult native =
        sighting.context != nullptr
            ? unwind::Walk(*sighting.context, reader, *buffers.walk_memory,
                           buffers.unwound)
            : unwind::WalkBlocked(sighting.pc, sp, reader, *buffers.walk_memory,
                                  buffers.unwound);
    capture.AddNative(native);
    seen.stack = {sp, native.end == unwind::WalkEnd::kRoot
                          ? buffers.unwound[native.depth - 1].sp
                          : sp + kSearchedStackBytes};
  } else if (!view.runtimes.empty()) {
    seen.stack = StackOfRunningThread(view, pid_, thread.tid);
  }
  for (const CodeView::Runtime& runtime : view.runtimes) {
    if (sighting.has_moved) break;
    StackView stack = {};
    stack.vm = runtime.vm;
    stack.walk = runtime.found.walk;
    stack.user = runtime.found.user.get();
    stack.context = &seen;
    capture.AddWalked(stack);
  }
  CapturedTick tick = capture.Finish({});
  counts = {};
  found.MoveInto(counts);
  if (sighting.has_moved && !view.runtimes.empty()) {
    // Without script frames, they are the native ones, which have room for
    // more.
    const size_t count = tick.frames.size() - (counts[Count::kUnwindFailed] +
                                               counts[Count::kTruncated]);
    buffers.native[count] = RemarkFrame(Remark::kInexact, kPlaceAtRoot);
    tick.frames = buffers.native.first(count + 1);
    counts = {};
    counts[Count::kInexact] = 1;
  }
  return tick;
}

bool Target::Send(size_t walker, TargetThread& thread, const CapturedTick& tick,
                  const Counts& counts) {
  SharedCounts& totals = stream_.header().counts;
  CapturedTick whole = tick;
  whole.header.thread = thread.key;
  if (tick.header.source == TickSource::kClock) totals.Add(Count::kTicks);
  if (!PushTick(stream_.ring(), whole)) {
    Discard(walker, tick);
    if (tick.header.source == TickSource::kClock) totals.Add(Count::kRingFull);
    return false;
  }
  totals.Add(counts);
  return true;
}

void Target::Discard(size_t walker, const CapturedTick& tick) {
  if (!tick.notes.empty()) buffers_[walker]->notes->Forget();
}

CapturedTick Target::TickOf(Remark remark) {
  static const auto kFrames = [] {
    std::array<TickFrame, Index(Remark::kOverLimit)> frames = {};
    for (size_t i = 0; i < frames.size(); ++i)
      frames[i] = RemarkFrame(static_cast<Remark>(i), 0);
    return frames;
  }();
  return {.frames = {&kFrames[Index(remark)], 1}};
}

}  // namespace tickwell
