// Figures and names as a terminal shows them.

#pragma once

#include <string>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// Valid UTF-8 in which each control character is spelled out, as "\x1b".
std::string Printable(std::string_view text);

// "1.25 s", "3.50 MiB", or a plain number in any other unit.
std::string FormatWeight(double weight, std::string_view unit);
std::string FormatNanoseconds(double nanoseconds);

// 0 if `whole` is.
double Percent(double part, double whole);

// Its display name, and a native function's library in brackets.
std::string FunctionLabel(const Profile& profile, FunctionId function);

}  // namespace tickwell
