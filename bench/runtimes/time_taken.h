// The time that sampling takes from a thread, as gaps in that thread's clock.

#pragma once

#include <string_view>

#include "tests/support/process.h"

namespace tickwell::bench {

// For every runtime, if `only` is empty.
void ReportTimeTaken(std::string_view only, const testing::Scratch& scratch);

}  // namespace tickwell::bench
