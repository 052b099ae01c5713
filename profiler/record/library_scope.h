// Marks a thread as running the library's own code.
//
// Without mimalloc the library calls malloc, and a host may report allocations
// from there. Those must not come back in while a lock is held. Nor may
// pthread_cancel unwind the library, so it takes effect afterwards.

#pragma once

#include <pthread.h>

#include <utility>

namespace tickwell {

class LibraryScope {
 public:
  LibraryScope() : was_inside_(std::exchange(is_inside_, true)) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  LibraryScope(const LibraryScope&) = delete;
  LibraryScope& operator=(const LibraryScope&) = delete;
  ~LibraryScope() {
    is_inside_ = was_inside_;
    pthread_setcancelstate(cancel_state_, nullptr);
  }

  static bool IsEntered() { return is_inside_; }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local bool is_inside_ =
      false;
  const bool was_inside_;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace tickwell
