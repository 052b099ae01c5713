#pragma once

namespace tickwell::bench {

void ReportCallTrees();
void ReportWholeSampleCost();
void ReportLuaSlowdown();
void ReportShadowStack();

}  // namespace tickwell::bench
