#pragma once

namespace tickwell::bench {

// The time to unwind one frame, beside libunwind's and libgcc's.
void ReportCostPerFrame();
// All that one sample costs above an empty handler, beside gperftools'.
void ReportCostPerSample();
// The share of real programs' samples whose stacks are whole.
void ReportShareReachingRoot();

}  // namespace tickwell::bench
