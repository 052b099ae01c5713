// Marks a thread as running the library's own code.

#pragma once

#include <pthread.h>

#include <utility>

#include "profiler/base/signal_safe.h"

namespace tickwell {

// Without mimalloc the library calls malloc, and a host may report allocations
// from there. Under `tickwell record`, some of the C library's functions call
// the library too. Neither must come back in.
class LibraryMark {
 public:
  SIGNAL_SAFE LibraryMark() : was_inside_(std::exchange(is_inside_, true)) {}
  LibraryMark(const LibraryMark&) = delete;
  LibraryMark& operator=(const LibraryMark&) = delete;
  SIGNAL_SAFE ~LibraryMark() { is_inside_ = was_inside_; }

  SIGNAL_SAFE static bool IsEntered() { return is_inside_; }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local bool is_inside_ =
      false;
  const bool was_inside_;
};

// Also keeps pthread_cancel from unwinding the library. It takes effect
// afterwards.
class LibraryScope : public LibraryMark {
 public:
  LibraryScope() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  ~LibraryScope() { pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace tickwell
