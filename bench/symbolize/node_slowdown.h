#pragma once

namespace tickwell::bench {

// Prints what `tickwell record -- node` costs beside `node --cpu-prof`.
void MeasureNodeSlowdown();

}  // namespace tickwell::bench
