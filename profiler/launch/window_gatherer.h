// WindowGatherer merges the windows that a command's processes write, into one
// profile for each stretch of time.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "profiler/launch/parts_folder.h"

namespace tickwell {

class WindowGatherer {
 public:
  using Sink = std::function<void(Profile window)>;

  // `period_ns` is zero if only a signal ends windows.
  WindowGatherer(const PartsFolder& parts, int64_t period_ns, bool has_toggle,
                 Sink sink);

  // Hands on the windows that are over, and removes their parts. Cheap when
  // there are none.
  void Poll();
  // Once the command has ended: hands on all that is left.
  void Finish();

 private:
  struct Listing {
    std::vector<std::string> ended;
    std::vector<std::string> growing;
  };

  Listing List() const;
  int64_t WindowAt(int64_t unix_ns) const;
  void Gather(const std::vector<std::string>& paths, int64_t before_window);

  const PartsFolder& parts_;
  const int64_t period_ns_;
  const bool has_toggle_;
  const Sink sink_;
  int64_t gathered_before_ = 0;
};

}  // namespace tickwell
