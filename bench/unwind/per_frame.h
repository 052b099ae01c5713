#pragma once

namespace tickwell::bench {

// The time to unwind one frame, beside libunwind's and libgcc's.
void ReportCostPerFrame();

}  // namespace tickwell::bench
