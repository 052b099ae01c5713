#include "profiler/record/guest.h"

#include <linux/filter.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "profiler/record/capture/lock_waits.h"
#include "profiler/record/capture/signal_handler.h"
#include "profiler/record/capture/thread_table.h"
#include "profiler/record/capture/toggle_signal.h"
#include "profiler/record/lifecycle.h"
#include "profiler/record/native_heap.h"
#include "profiler/record/os/call_filter.h"
#include "profiler/record/os/library_scope.h"
#include "profiler/record/recorder.h"

namespace tickwell::guest {
namespace {

using preload::HostState;

constexpr int64_t kCollectorPatienceNs = 200 * kMillisecondNs;
constexpr int64_t kThreadPatienceNs = 2 * kSecondNs;

// Sampling cannot go on without these.
constexpr long kNeededCalls[] = {SYS_rt_sigreturn,  SYS_rt_sigprocmask,
                                 SYS_clock_gettime, SYS_gettid,
                                 SYS_getpid,        SYS_futex};
// The library, the preloaded file or mimalloc make these, and cope if they
// fail.
constexpr long kOtherCalls[] = {
    SYS_close,        SYS_connect,       SYS_getcwd,
    SYS_getsockopt,   SYS_madvise,       SYS_mmap,
    SYS_mprotect,     SYS_munmap,        SYS_openat,
    SYS_ppoll,        SYS_prctl,         SYS_prlimit64,
    SYS_read,         SYS_readlinkat,    SYS_recvmsg,
    SYS_rt_sigaction, SYS_sched_yield,   SYS_sigaltstack,
    SYS_socket,       SYS_tgkill,        SYS_timer_create,
    SYS_timer_delete, SYS_timer_settime, SYS_process_vm_readv};

constinit preload::Connect connect_again = nullptr;
constinit preload::Connection the_connection;
constinit pid_t connected_pid = 0;  // A child of vfork has another.
constinit std::atomic<bool> is_muted = false;
constinit std::atomic<bool> needs_to_repeat = false;
// Where the collector stood when it last failed to answer in time.
constinit std::atomic<uint64_t> stalled_tail = UINT64_MAX;

SIGNAL_SAFE Channel& RecordChannel() { return Channel::Of(ChannelId::kRecord); }

// Hooks run inside the host's own calls of the C library.
class HookScope : public LibraryScope {
 public:
  ~HookScope() { errno = saved_errno_; }

 private:
  const int saved_errno_ = errno;
};

// One that has not moved since it last failed is not waited for again.
template <typename IsDone>
SIGNAL_SAFE bool Await(int64_t timeout_ns, IsDone is_done) {
  constexpr int64_t kRingAgainNs = 2 * kMillisecondNs;
  StreamHeader* header = RecordChannel().header();
  if (header == nullptr) return false;
  const preload::Board& board = *RecordChannel().board();
  const int64_t deadline_ns = NowNs() + timeout_ns;
  while (true) {
    header->is_awaited = 1;
    if (is_done(*header)) return true;
    if (board.is_over() || header->is_abandoned != 0 ||
        stalled_tail == header->ends.tail)
      return false;
    if (NowNs() >= deadline_ns) {
      stalled_tail = header->ends.tail.load();
      return false;
    }
    FutexWakeAll(board.bell);
    FutexWait(header->is_awaited, 1, kRingAgainNs);
  }
}

bool StartCapture() {
  const preload::Board& board = *the_connection.board;
  auto& header = *static_cast<StreamHeader*>(the_connection.stream);
  Channel& channel = RecordChannel();
  channel.SetRoute({RingOf(header, the_connection.stream_bytes)});
  channel.Open(header, &board);
  connected_pid = getpid();
  stalled_tail = UINT64_MAX;
  needs_to_repeat = false;

  Sampling sampling = {.max_depth = board.max_depth,
                       .overhead_percent = kDefaultOverheadPercent};
  channel.takes_allocations = board.modes.alloc;
  channel.takes_locks = board.modes.lock;
  channel.takes_tasks = board.modes.tasks;
  if (board.modes.has_clock()) {
    sampling.engine = Engine::kTimer;  // The collector adds perf.
    sampling.signal = board.signal != 0 ? board.signal : ChooseTickSignal();
    if (!InstallTickHandler(sampling.signal, channel)) {
      channel.Close();
      return false;
    }
    header.notice.signal = sampling.signal;
  }
  ThreadTable::Get().Configure(ChannelId::kRecord, sampling);
  RegisterThread();
  return true;
}

// What only some recordings need, and the library's heap with it.
void StartExtras() {
  const preload::Board& board = *the_connection.board;
  try {
    if (board.modes.wall || board.modes.alloc ||
        Recorder::GetIfUsed() != nullptr) {
      Recorder::Get().ServeRecord();
    }
  } catch (const std::bad_alloc&) {
    RecordChannel().Add(Count::kOutOfMemory);
  }
}

int TickSignal() {
  const int signal = IsRecorded() ? RecordChannel().signal.load() : 0;
  return signal != 0 && !HostHandlesBehindTicks(signal) ? signal : 0;
}

void BeginThread(size_t stack_bytes) {
  const HookScope scope;
  if (!IsRecorded()) return;
  // Thread pools often start their threads with every signal blocked.
  if (const int signal = RecordChannel().signal) {
    sigset_t ticks;
    sigemptyset(&ticks);
    sigaddset(&ticks, signal);
    pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
  }
  RegisterNewThread(stack_bytes);
  // Its waits are read only once its start has been.
  if (const StreamHeader* header = RecordChannel().header();
      header != nullptr && header->is_read_from_outside != 0)
    RecordChannel().WakeReader();
}

// Leaves the first choice of signal to a host that has begun to use it.
void MoveTicksAside() {
  Channel& channel = RecordChannel();
  StreamHeader* header = channel.header();
  if (header == nullptr || channel.board()->signal != 0 ||
      channel.signal != kFirstChoiceSignal ||
      !HostHandlesBehindTicks(kFirstChoiceSignal) ||
      !InstallTickHandler(kSecondChoiceSignal, channel)) {
    return;
  }
  header->notice.signal = channel.signal = kSecondChoiceSignal;
  if (ThreadState* thread = CurrentThread()) MoveTimerToChannelSignal(*thread);
  FutexWakeAll(channel.board()->bell);
}

bool TakeSigaction(int signal, const struct sigaction* action,
                   struct sigaction* old) {
  if (LibraryScope::IsEntered() || is_muted || !IsInFront(signal)) return false;
  const HookScope scope;
  if (getpid() != connected_pid || !TickHandlerIsInstalled(signal))
    return false;
  ChainHostAction(signal, action, old);
  MoveTicksAside();
  return true;
}

void BeforeAlternateStack(size_t bytes) {
  const HookScope scope;
  if (!is_muted) AllowForAlternateStack(bytes);
}

bool BeforeCallFilter(const sock_fprog* program) {
  const HookScope scope;
  if (is_muted) return false;
  if (program != nullptr) {
    const std::span filter(program->filter, program->len);
    const auto is_no_worse_than = [&](CallFate fate) {
      return [&, fate](long call) { return FateOfCall(filter, call) <= fate; };
    };
    if (std::ranges::all_of(kNeededCalls,
                            is_no_worse_than(CallFate::kAllowed)) &&
        std::ranges::all_of(kOtherCalls, is_no_worse_than(CallFate::kFails))) {
      return true;
    }
  }
  // A child of vfork has no clocks, and must leave its parent's alone.
  if (getpid() != connected_pid) return false;
  Channel& channel = RecordChannel();
  if (Recorder* recorder = Recorder::GetIfUsed()) recorder->StopServingRecord();
  ThreadTable::Get().StopSampling(ChannelId::kRecord);
  if (StreamHeader* header = channel.header()) {
    header->notice.state = HostState::kCallFilter;
    // The collector clears this once it has closed its perf events.
    Await(kCollectorPatienceNs,
          [](StreamHeader& ours) { return ours.notice.signal == 0; });
  }
  IgnoreTicks(channel.signal.exchange(0));
  channel.Close();
  is_muted = true;
  return false;
}

void Announce(HostState state) {
  StreamHeader* header = RecordChannel().header();
  if (header == nullptr) return;
  const int saved_errno = errno;
  if (getpid() == connected_pid) {
    Recorder* recorder = Recorder::GetIfUsed();
    if (recorder != nullptr && state != HostState::kSampled) {
      recorder->CatchUpForRecord(kThreadPatienceNs);
    }
    // Its files and its heap may go with it.
    if (RecordChannel().HasUnreadNames()) AwaitCollector();
    header->notice.cpu_ns = ReadClock(CLOCK_PROCESS_CPUTIME_ID);
    header->notice.state = state;
  }
  errno = saved_errno;
}

void BeforeLeaving(HostState state) {
  Recorder* recorder = Recorder::GetIfUsed();
  if (recorder != nullptr && state != HostState::kSampled) {
    recorder->CompleteFiles(kThreadPatienceNs);
  }
  Announce(state);
}

template <typename MakeEvent>
void PostToCollector(MakeEvent make_event) {
  const HookScope scope;
  try {
    if (IsRecorded())
      Recorder::Get().PostToRecordOnly({VmId::kNone, make_event()});
  } catch (const std::bad_alloc&) {
    RecordChannel().Add(Count::kOutOfMemory);
  }
}

void Warn(const char* message) {
  PostToCollector([&] { return AddWarning{message}; });
}

constexpr preload::Hooks kHooks = {
    .tick_signal = TickSignal,
    .is_recorded = [] { return IsRecorded() && !LibraryScope::IsEntered(); },
    .is_tick = [](const siginfo_t* info) { return IsTick(*info); },
    .begin_thread = BeginThread,
    .take_sigaction = TakeSigaction,
    .before_alternate_stack = BeforeAlternateStack,
    .before_call_filter = BeforeCallFilter,
    .announce = BeforeLeaving,
    .warn = Warn,
    .log_code =
        [](preload::CodeLog log, const char* bytes, size_t size) {
          PostToCollector([&] { return LogCode{log, {bytes, size}}; });
        },
    .heap = &kHeapHooks,
    .locks = &kLockHooks};

}  // namespace

const preload::Hooks* Join(preload::Connect connect,
                           const preload::Connection& connection) {
  const HookScope scope;
  connect_again = connect;
  the_connection = connection;
  Channel::CloseInChildren();
  if (!StartCapture()) return nullptr;
  std::atexit([] { Announce(HostState::kExiting); });
  try {
    // Another library's constructor may have started some.
    if (__libc_single_threaded == 0) ThreadTable::Get().Scan({});
    if (const int toggle = connection.board->toggle_signal) {
      if (const Status handled = InstallToggleHandler(toggle); !handled) {
        Warn(handled.error().message.c_str());
      }
    }
  } catch (const std::bad_alloc&) {
    RecordChannel().Add(Count::kOutOfMemory);
  }
  // Another library's constructor may have made a VM.
  Recorder* const earlier = Recorder::GetIfUsed();
  needs_to_repeat = earlier != nullptr;
  StartExtras();
  if (earlier != nullptr) earlier->ListVms();
  return &kHooks;
}

void RejoinAfterFork() {
  RecordChannel().Close();
  if (connect_again == nullptr || is_muted) return;
  connected_pid = getpid();
  if (!the_connection.board->is_over() && connect_again(&the_connection) &&
      StartCapture()) {
    needs_to_repeat = true;
    StartExtras();
  }
}

void AbandonAfterFork() {
  RecordChannel().Close();
  if (connect_again == nullptr || is_muted) return;
  // The call that was interrupted may go on writing to its parent's stream.
  static_cast<void>(mmap(the_connection.stream, the_connection.stream_bytes,
                         PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
                         0));
}

bool IsRecorded() {
  return RecordChannel().header() != nullptr &&
         !RecordChannel().board()->is_over();
}

bool IsMuted() { return is_muted; }

uint32_t AllocationInterval() {
  return IsRecorded() && RecordChannel().takes_allocations
             ? RecordChannel().board()->allocation_interval
             : 0;
}

bool PushToCollector(const Ring& ring, RecordKind kind,
                     std::string_view bytes) {
  return PushPatiently(ring, kind, bytes, AwaitCollector);
}

void LoseEvents(const Ring& ring) {
  RecordChannel().Add(Count::kEventsDropped);
  if (!needs_to_repeat.exchange(true))
    PushFixed(ring, RecordKind::kEventsLost, uint64_t{});
}

bool TakeNeedToRepeat() {
  const StreamHeader* header = RecordChannel().header();
  return needs_to_repeat && header != nullptr &&
         header->ends.tail != stalled_tail && needs_to_repeat.exchange(false);
}

bool AwaitCollector() {
  const StreamHeader* header = RecordChannel().header();
  const uint64_t end = header != nullptr ? header->ends.head.load() : 0;
  return Await(kCollectorPatienceNs,
               [end](StreamHeader& ours) { return ours.ends.tail >= end; });
}

bool AwaitFlush(int64_t timeout_ns) {
  StreamHeader* header = RecordChannel().header();
  if (!IsRecorded() || getpid() != connected_pid) return true;
  header->notice.flushes = 1;
  stalled_tail = UINT64_MAX;  // The host has chosen to wait this long.
  return Await(timeout_ns,
               [](StreamHeader& ours) { return ours.notice.flushes == 0; });
}

}  // namespace tickwell::guest
