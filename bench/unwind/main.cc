#include "bench/unwind/per_frame.h"

int main() { tickwell::bench::ReportCostPerFrame(); }
