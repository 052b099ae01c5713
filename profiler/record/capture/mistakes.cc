#include "profiler/record/capture/mistakes.h"

#include <atomic>
#include <new>

#include "profiler/record/capture/channel.h"

namespace tickwell {
namespace {

struct MistakeHandler {
  void (*call)(void*, const char*);
  void* user;
  const MistakeHandler* earlier;  // Kept in reach of leak checkers.
};

// Never freed, so that a report needs no lock.
constinit std::atomic<const MistakeHandler*> mistake_handler;
constinit std::atomic<const MistakeHandler*> last_made_handler;

}  // namespace

void SetMistakeHandler(void (*handler)(void*, const char*), void* user) {
  auto* next = handler == nullptr ? nullptr
                                  : new (std::nothrow)
                                        MistakeHandler{handler, user, nullptr};
  if (next != nullptr) next->earlier = last_made_handler.exchange(next);
  mistake_handler = next;
}

void ReportMistake(const char* message) {
  CountInEveryChannel(Count::kMistakes);
  const MistakeHandler* handler = mistake_handler;
  if (handler != nullptr) handler->call(handler->user, message);
}

}  // namespace tickwell
