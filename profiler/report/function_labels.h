// The names by which one text shows its functions: as short as can be while no
// two of them look alike.

#pragma once

#include <string>
#include <vector>

#include "profiler/base/tables.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Refers to the profile, which must outlive it. Results are Printable.
class FunctionLabels {
 public:
  // A function that is not among `shortened` keeps its full name.
  FunctionLabels(const Profile& profile,
                 const std::vector<FunctionId>& shortened);

  std::string Name(FunctionId function) const;
  // With a script function's file and line.
  std::string DisplayName(FunctionId function) const;
  // The same, and a native function's library in brackets.
  std::string Label(FunctionId function) const;

 private:
  const Profile& profile_;
  Map<uint32_t, std::string, "short names"> short_names_;  // By string id.
};

}  // namespace tickwell
