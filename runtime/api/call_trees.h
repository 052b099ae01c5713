// CallTrees is a finished profile as the C API shows it: for each thread,
// linked nodes that merge frames by function.

#pragma once

#include <deque>
#include <vector>

#include "profiler/model/profile.h"
#include "runtime/api/profile.h"
#include "tickwell/tickwell.h"

namespace tickwell::api {

class CallTrees : public Derived {
 public:
  explicit CallTrees(Profile profile);

  const tw_thread_tree* first() const {
    return trees_.empty() ? nullptr : &trees_.front();
  }

 private:
  const Profile profile_;
  std::deque<tw_thread_tree> trees_;
  std::vector<std::vector<tw_node>> nodes_;
  std::vector<std::vector<tw_line_ticks>> lines_;
};

class CounterList : public Derived {
 public:
  explicit CounterList(std::vector<Counter> counters);

  const tw_counter* first() const {
    return list_.empty() ? nullptr : &list_.front();
  }

 private:
  const std::vector<Counter> counters_;
  std::deque<tw_counter> list_;
};

}  // namespace tickwell::api
