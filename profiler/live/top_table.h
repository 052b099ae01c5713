// TopTable is what `tickwell top` shows: the latest interval beside all so far.
//
// Threads: one at a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

enum class TopOrder { kSelf, kTotal, kSelfSoFar, kTotalSoFar };

struct TopThread {
  uint64_t pid = 0;
  uint64_t tid = 0;
  bool operator==(const TopThread&) const = default;
};

struct TopView {
  TopOrder order = TopOrder::kSelf;
  std::optional<TopThread> thread;  // None for all of them.
  size_t most_rows = 0;
};

class TopTable {
 public:
  void Add(Profile interval);

  struct Text {
    std::vector<std::string> heading;
    std::string columns;
    std::vector<std::string> rows;
  };
  Text Render(const TopView& view) const;

  // The threads of the latest interval, busiest first.
  std::vector<TopThread> Threads() const;

  // Without a timeline.
  const Profile& so_far() const { return so_far_; }
  bool is_empty() const { return so_far_.weight_types.empty(); }

 private:
  Profile latest_;
  Profile so_far_;
};

}  // namespace tickwell
