#pragma once

namespace tickwell::bench {

void ReportAllocationProfiles();
void ReportCallTrees();
void ReportWholeSampleCost();
void ReportLuaSlowdown();
void ReportShadowStack();
void ReportStartCost();
void ReportWindowWait();

}  // namespace tickwell::bench
