// Figures and names as a terminal shows them.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/analysis/view.h"
#include "profiler/model/profile.h"

namespace tickwell {

// How many functions a table lists unless asked.
inline constexpr size_t kDefaultTop = 20;

// Valid UTF-8 in which each control character is spelled out, as "\x1b".
std::string Printable(std::string_view text);

// "1.25 s", "3.50 MiB", or a plain number in any other unit.
std::string FormatWeight(double weight, std::string_view unit);
std::string FormatNanoseconds(double nanoseconds);

// 0 if `whole` is.
double Percent(double part, double whole);

// "  [libc.so.6]" for a native function whose name does not say its library.
std::string LibrarySuffix(const Profile& profile, FunctionId function);

// Its whole display name, and that suffix.
std::string FunctionLabel(const Profile& profile, FunctionId function);

// "Name:     value", made Printable; nothing if the value is empty.
std::string HeadingLine(std::string_view name, std::string_view value);

// "--thread main --range 1,2": all that have been applied, now or earlier.
std::string DescribeFilters(const Recording& recording);

// The line that ends a list cut by --top; empty if `count` is 0.
std::string DescribeLeftOut(size_t count);

// The breadcrumbs and the implementation filter; empty if nothing was reshaped.
std::string DescribeView(const View& view);

}  // namespace tickwell
