// CallTrees is a finished profile as the C API shows it: for each thread,
// linked nodes that merge frames by function.

#pragma once

#include <deque>
#include <vector>

#include "profiler/model/profile.h"
#include "tickwell/tickwell.h"

namespace tickwell::api {

class CallTrees {
 public:
  // Points into `profile`, which must not change while this lives.
  explicit CallTrees(const Profile& profile);

  const tw_thread_tree* first_tree() const {
    return trees_.empty() ? nullptr : &trees_.front();
  }
  const tw_counter* first_counter() const {
    return counters_.empty() ? nullptr : &counters_.front();
  }

 private:
  std::deque<tw_thread_tree> trees_;
  std::deque<tw_counter> counters_;
  std::vector<std::vector<tw_node>> nodes_;
  std::vector<std::vector<tw_line_ticks>> lines_;
};

}  // namespace tickwell::api
