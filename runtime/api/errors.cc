#include "profiler/record/capture/mistakes.h"
#include "runtime/api/boundary.h"

namespace tickwell::api {
namespace {

// Small, since a library that is opened late shares a small reserve of TLS.
// This model never allocates, so signal-safe calls may set it.
[[gnu::tls_model("initial-exec")]] constinit thread_local char last_error[256] =
    "";

}  // namespace

tw_status SetLastError(tw_status status, const char* function,
                       std::string_view message) noexcept {
  // By hand, since signal-safe calls come here too.
  size_t used = 0;
  for (const std::string_view part :
       {std::string_view(function), std::string_view(": "), message}) {
    for (const char letter : part) {
      if (used < sizeof(last_error) - 1) last_error[used++] = letter;
    }
  }
  last_error[used] = '\0';
  return status;
}

}  // namespace tickwell::api

const char* tw_version(void) { return TW_VERSION; }

const char* tw_last_error(void) { return tickwell::api::last_error; }

void tw_on_mistake(void (*handler)(void* user, const char* message),
                   void* user) {
  tickwell::SetMistakeHandler(handler, user);
}

void tw_report_unbalanced_pop(void) {
  tickwell::ReportMistake("tw_pop: the shadow stack is empty");
}
