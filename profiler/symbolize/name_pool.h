#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "profiler/symbolize/text.h"

namespace tickwell {

// Owns printable copies of names, so that they can be handed out as views.
class NamePool {
 public:
  std::string_view Keep(std::string name) {
    return names_.emplace_back(WithoutControls(std::move(name)));
  }

 private:
  std::deque<std::string> names_;
};

}  // namespace tickwell
