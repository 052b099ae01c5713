// What recording costs.  bench [alloc|trees|sample|lua|shadow|start|window]

#include <string_view>

#include "bench/record/reports.h"

int main(int count, char** arguments) {
  using namespace tickwell::bench;
  const auto wanted = [&](std::string_view part) {
    return count < 2 || arguments[1] == part;
  };
  // First, while the process has never had a second thread.
  if (wanted("alloc")) ReportAllocationProfiles();
  if (wanted("trees")) ReportCallTrees();
  if (wanted("sample")) ReportWholeSampleCost();
  if (wanted("lua")) ReportLuaSlowdown();
  if (wanted("shadow")) ReportShadowStack();
  if (wanted("start")) ReportStartCost();
  if (wanted("window")) ReportWindowWait();
}
