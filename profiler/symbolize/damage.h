#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "profiler/symbolize/text.h"

namespace tickwell {

// Keeps the first fault that readers meet, since later ones tend to follow from
// it. The readers carry on with what is left.
class Damage {
 public:
  template <typename... Args>
  void Note(std::string_view path, fmt::format_string<Args...> cause,
            Args&&... args) {
    if (!first_.empty()) return;
    first_ = WithoutControls(fmt::format(
        "{}: {}", path, fmt::format(cause, std::forward<Args>(args)...)));
  }

  const std::string& first() const { return first_; }

 private:
  std::string first_;
};

}  // namespace tickwell
