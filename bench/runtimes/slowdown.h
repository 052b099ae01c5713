#pragma once

#include "bench/runtimes/contenders.h"

namespace tickwell::bench {

// Takes about 45 seconds.
void ReportSlowdown(const Workload& workload, const testing::Scratch& scratch);

}  // namespace tickwell::bench
