// Preloaded into a runtime, to give it the clocks of a profiler but no work.
//
// With EMPTY_HANDLER=always, it starts the recorder's clocks. With =perf it
// starts only a perf clock at 1,000 Hz, and with =timer only a timer at 100 Hz.
// With EMPTY_HANDLER=FILE under `tickwell record`, it stands before the
// recorder's handler, and calls it only while the file's first byte is not
// zero.

#include "bench/record/empty_handler.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "bench/harness/handler_tap.h"

namespace tickwell::bench {
namespace {

const volatile char* calls_profiler = nullptr;

void Tap(int signal, siginfo_t* info, void* context) {
  if (*calls_profiler != 0) HandlerTap::CallProfiler(signal, info, context);
}

// Neither object is destroyed, so that both last until the process ends.
[[gnu::constructor]] void Start() {
  const char* setting = getenv("EMPTY_HANDLER");
  if (setting == nullptr) return;
  if (std::string_view(setting) == "always") {
    new EmptyHandler(BestEngine());
    return;
  }
  if (std::string_view(setting) == "perf") {
    signal(SIGURG, [](int) {});
    OpenPerfClock(gettid(), SIGURG, kMillisecondNs);
    return;
  }
  if (std::string_view(setting) == "timer") {
    new EmptyHandler(Engine::kTimer, 10 * kMillisecondNs);
    return;
  }
  if (getenv("TICKWELL_RECORD_COLLECTOR") == nullptr)
    return;  // This is `tickwell` itself.
  const int fd = open(setting, O_RDONLY | O_CLOEXEC);
  void* flag = mmap(nullptr, 1, PROT_READ, MAP_SHARED, fd, 0);
  if (flag == MAP_FAILED) abort();
  close(fd);
  calls_profiler = static_cast<const char*>(flag);
  new HandlerTap(SIGURG, Tap);
}

}  // namespace
}  // namespace tickwell::bench
