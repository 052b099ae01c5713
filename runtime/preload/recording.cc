#include "runtime/preload/recording.h"

#include <algorithm>
#include <climits>

#include "runtime/preload/connection.h"
#include "runtime/preload/imports.h"
#include "runtime/preload/runtimes.h"
#include "tickwell/crash.h"

// Each is null unless the program has it.
extern "C" {
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __msan_init();
[[gnu::weak]] void _cgo_topofstack();
}
#pragma weak tw_version

namespace tickwell::preload {
namespace {

constinit std::atomic<const Hooks*> the_hooks = nullptr;
constinit decltype(&tw_crash_prepare_thread) prepare_for_crash = nullptr;

// Why the library must stay out, or kSampled.
HostState JudgeProcess(const Board& board) {
  if (gnu_get_libc_version == nullptr) return HostState::kOtherLibc;
  // Go's runtime claims every signal.
  if (_cgo_topofstack != nullptr && board.can_sample_from_outside != 0)
    return HostState::kGo;
  // These two run signal handlers late, or take what one writes for a fault.
  if (__tsan_init != nullptr) return HostState::kThreadSanitizer;
  return __msan_init != nullptr ? HostState::kMemorySanitizer
                                : HostState::kSampled;
}

const Hooks* JoinThrough(void* library, const Connection& connection) {
  const auto join = reinterpret_cast<Join>(dlsym(library, kJoinSymbol));
  return join != nullptr
             ? join(kProtocolVersion, ConnectToCollector, &connection)
             : nullptr;
}

void ReportCrashes(void* library, const char* program, const Hooks& hooks) {
#define TW_FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  // A static link has only the parts that the program calls.
  const auto install = TW_FIND(tw_crash_handler_install);
  const auto last_error = TW_FIND(tw_last_error);
  if (install == nullptr || last_error == nullptr) {
    return hooks.warn(
        "a program's own copy of libtickwell does not export the crash "
        "handler, "
        "so its crashes are not reported; link it with libtickwell.so");
  }
  const tw_crash_options options = {.size = sizeof(options),
                                    .program = program};
  if (install(&options) != TW_OK) return hooks.warn(last_error());
  prepare_for_crash = TW_FIND(tw_crash_prepare_thread);
#undef TW_FIND
}

HostState LoadAndJoin(const Connection& connection) {
  // A program that links the library shares it with the recording.
  void* library = RTLD_DEFAULT;
  const Hooks* hooks =
      tw_version != nullptr ? JoinThrough(library, connection) : nullptr;
  if (hooks == nullptr) {
    library = OpenBesideThisFile("libtickwell.so");
    hooks = library != nullptr ? JoinThrough(library, connection) : nullptr;
    if (hooks == nullptr) return HostState::kNoLibrary;
    if (tw_version != nullptr) {
      hooks->warn(
          "a program links another release of Tickwell, so the frames of its "
          "runtime are missing; link it with this one");
    }
  }
  the_hooks = hooks;
  if (const char* program = getenv(kProgramVariable))
    ReportCrashes(library, program, *hooks);
  AttachToRuntimes(*hooks, connection.board->modes);
  return HostState::kSampled;
}

[[gnu::constructor]] void JoinRecording() {
  // A program may use the loader and no C library, as Go's can.
  if (getenv == nullptr || !ReadCollectorVariable(getenv(kCollectorVariable)))
    return;
  Connection connection;
  if (!ConnectToCollector(&connection)) return;
  const int saved_errno = errno;
  HostState state = JudgeProcess(*connection.board);
  if (state == HostState::kSampled) {
    state = LoadAndJoin(connection);
    dlerror();  // The program must not find our failures there.
  }
  if (state != HostState::kSampled)
    static_cast<Notice*>(connection.stream)->state = state;
  errno = saved_errno;
}

}  // namespace

const Hooks* TheHooks() { return the_hooks.load(std::memory_order_acquire); }

void PrepareThreadForCrash() {
  if (prepare_for_crash != nullptr) prepare_for_crash();
}

void* OpenBesideThisFile(const char* library) {
  Dl_info self = {};
  if (dladdr(&the_hooks, &self) == 0) return nullptr;
  const size_t folder_bytes =
      std::strlen(self.dli_fname) - std::strlen(kLibraryName);
  const size_t name_bytes = std::strlen(library) + 1;
  char path[PATH_MAX];
  if (folder_bytes > sizeof(path) - name_bytes) return nullptr;
  std::copy_n(library, name_bytes,
              std::copy_n(self.dli_fname, folder_bytes, path));
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

}  // namespace tickwell::preload
