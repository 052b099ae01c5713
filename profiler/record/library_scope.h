// Marks a thread as running the library's own code.
//
// Without mimalloc the library calls malloc, and a host may report allocations
// from there. Those must not come back in while a lock is held.

#pragma once

#include <utility>

namespace tickwell {

class LibraryScope {
 public:
  LibraryScope() : was_inside_(std::exchange(is_inside_, true)) {}
  LibraryScope(const LibraryScope&) = delete;
  LibraryScope& operator=(const LibraryScope&) = delete;
  ~LibraryScope() { is_inside_ = was_inside_; }

  static bool IsEntered() { return is_inside_; }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local bool is_inside_ =
      false;
  const bool was_inside_;
};

}  // namespace tickwell
