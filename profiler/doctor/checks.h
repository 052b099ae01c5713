// The checks of `tickwell doctor`. Engines are tried for real, by having the
// package's own library sample this process.

#pragma once

#include <string>
#include <vector>

namespace tickwell::doctor {

struct Check {
  std::string subject;
  bool passed = false;
  std::string finding;
  std::string remedy;  // Empty if there is nothing to change.
};

struct Diagnosis {
  std::vector<Check> checks;
  bool can_record = false;  // The package is whole, and some engine works.
};

Diagnosis Diagnose();

}  // namespace tickwell::doctor
