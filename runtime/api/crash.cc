#include "tickwell/crash.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <string>

#include "profiler/base/search_path.h"
#include "profiler/crash/crash_handler.h"
#include "runtime/api/boundary.h"

namespace tickwell::api {
namespace {

// Absolute, since the host may change its directory. Empty if it is not there.
std::string ProgramAt(const std::string& path) {
  char absolute[PATH_MAX];
  const bool found =
      access(path.c_str(), X_OK) == 0 && realpath(path.c_str(), absolute);
  return found ? absolute : "";
}

std::string FindTickwellProgram() {
  std::optional<std::string> program;
  if (Dl_info library; dladdr(reinterpret_cast<void*>(ProgramAt), &library)) {
    const std::string path = library.dli_fname;
    if (const size_t slash = path.rfind('/'); slash != path.npos) {
      program = FindProgram(path.substr(0, slash) + "/../bin", "tickwell",
                            EmptyEntry::kIsSkipped);
    }
  }
  if (const char* folders = getenv("PATH"); !program && folders != nullptr) {
    program = FindProgram(folders, "tickwell", EmptyEntry::kIsSkipped);
  }
  return program ? ProgramAt(*program) : "";
}

Outcome UnavailableIfFailed(const Status& status) {
  if (status) return {};
  return Refuse(TW_UNAVAILABLE, "{}", status.error().message);
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_crash_handler_install(const tw_crash_options* options) {
  return Guard(__func__, [&]() -> Outcome {
    const OrRefusal<tw_crash_options> given = ReadSized(options);
    TW_RETURN_IF_ERROR(given);
    crash::Options chosen;
    if (given->fd != 0) {
      const int flags = fcntl(given->fd, F_GETFL);
      if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
        return Refuse(TW_INVALID_ARGUMENT,
                      "descriptor {} is not open for writing", given->fd);
      }
      chosen.fd = given->fd;
    }
    if (given->time_limit_ms != 0) chosen.time_limit_ms = given->time_limit_ms;
    if (given->program != nullptr) {
      chosen.program = ProgramAt(given->program);
    } else if (getauxval(AT_SECURE) == 0) {
      // Whoever starts a setuid host chooses its PATH and its own name.
      chosen.program = FindTickwellProgram();
    }
    return UnavailableIfFailed(crash::Install(chosen));
  });
}

tw_status tw_crash_prepare_thread(void) {
  return Guard(__func__,
               [] { return UnavailableIfFailed(crash::PrepareThread()); });
}
