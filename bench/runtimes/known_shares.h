#pragma once

#include "bench/runtimes/contenders.h"

namespace tickwell::bench {

// `program` prints lines of a function's name and the CPU seconds that it took.
void ReportKnownShares(const Command& program, const testing::Scratch& scratch);

}  // namespace tickwell::bench
