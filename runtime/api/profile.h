#pragma once

#include <atomic>
#include <memory>

#include "profiler/record/run.h"

namespace tickwell::api {

// Something that is made from a stopped profile when it is first asked for.
class Derived {
 public:
  virtual ~Derived() = default;
};

}  // namespace tickwell::api

struct tw_profile {
  std::shared_ptr<tickwell::Run> run;
  // Owned.
  std::atomic<const tickwell::api::Derived*> trees = nullptr;
  std::atomic<const tickwell::api::Derived*> counters = nullptr;

  ~tw_profile() {
    delete trees;
    delete counters;
  }
};
