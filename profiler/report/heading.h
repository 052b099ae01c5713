// The lines that open a text report: what was recorded, how much of it is
// shown, and what a reader must know before trusting the figures.

#pragma once

#include <string>

#include "profiler/report/report.h"

namespace tickwell {

std::string ReportHeading(const Report& report);

}  // namespace tickwell
