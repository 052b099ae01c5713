#include "bench/unwind/reports.h"

int main() {
  tickwell::bench::ReportCostPerFrame();
  tickwell::bench::ReportCostPerSample();
  tickwell::bench::ReportShareReachingRoot();
}
