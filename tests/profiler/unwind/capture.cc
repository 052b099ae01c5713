#include "tests/profiler/unwind/capture.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>

namespace tickwell::unwind {
namespace {

constexpr size_t kGuardBytes = 65536;

ScopedHandler::Function handlers[NSIG];
thread_local AddressRange own_stack;
thread_local WalkMemory own_memory;
Frame captured_frames[4096];
WalkResult captured;
size_t capture_limit = std::size(captured_frames);

}  // namespace

int Stack::CountIn(const void* function) const {
  return std::ranges::count_if(frames, [&](const Frame& frame) {
    return FunctionStart(frame.code) == Address(function);
  });
}

void PrepareThread() {
  if (own_stack.end != 0) return;
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* start;
  size_t size;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  own_stack = {Address(start), Address(start) + size};
}

WalkResult WalkOwnStack(const ucontext_t& context, std::span<Frame> frames) {
  SafeReader reader;
  const uintptr_t sp = RegistersOf(context).sp;
  if (own_stack.Contains(sp)) reader.Trust({sp, own_stack.end});
  return Walk(context, reader, own_memory, frames);
}

void CaptureHere() {
  PrepareThread();
  const ScopedHandler handler(SIGUSR1, [](ucontext_t& context) {
    captured = WalkOwnStack(context, {captured_frames, capture_limit});
  });
  raise(SIGUSR1);
}

void SetCaptureLimit(size_t limit) { capture_limit = limit; }

Stack LastStack() {
  return {{captured_frames, captured_frames + captured.depth}, captured.end};
}

ScopedHandler::ScopedHandler(int signal, Function on_signal, int flags)
    : signal_(signal) {
  handlers[signal] = std::move(on_signal);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART | flags;
  action.sa_sigaction = [](int number, siginfo_t*, void* context) {
    handlers[number](*static_cast<ucontext_t*>(context));
  };
  sigaction(signal, &action, &previous_);
}

ScopedHandler::~ScopedHandler() { sigaction(signal_, &previous_, nullptr); }

void Interrupt(int ticks, const std::function<void()>& work,
               const ScopedHandler::Function& on_tick) {
  PrepareThread();
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGURG;
  event._sigev_un._tid = gettid();
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  std::minstd_rand random(1);
  // One shot at a time, so that a slow handler cannot starve the work.
  const auto arm = [&] {
    const itimerspec delay = {.it_value = {0, 30000 + long(random() % 70000)}};
    timer_settime(timer, 0, &delay, nullptr);
  };
  std::atomic<int> left = ticks;
  const ScopedHandler handler(SIGURG, [&](ucontext_t& context) {
    on_tick(context);
    if (--left > 0) arm();
  });
  arm();
  while (left > 0) work();
  timer_delete(timer);
}

GuardedPages::GuardedPages(size_t bytes, bool executable) : size_(bytes) {
  data_ =
      static_cast<uint8_t*>(mmap(nullptr, bytes + 2 * kGuardBytes, PROT_NONE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
      kGuardBytes;
  mprotect(data_, bytes, PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0));
}

GuardedPages::~GuardedPages() {
  munmap(data_ - kGuardBytes, size_ + 2 * kGuardBytes);
}

bool IsEmulated() {
  char byte = 0;
  const iovec one = {&byte, 1};
  return process_vm_readv(getpid(), &one, 1, &one, 1, 0) < 0 && errno == ENOSYS;
}

}  // namespace tickwell::unwind
