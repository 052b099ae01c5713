// The field numbers of pprof's profile.proto, and what Tickwell adds by custom.

#pragma once

#include <cstdint>
#include <string_view>

namespace tickwell::pprof {

// Labels for what the format has no field for.
inline constexpr std::string_view kThreadLabel = "thread";
inline constexpr std::string_view kTidLabel = "thread_id";
inline constexpr std::string_view kProcessLabel = "process";
inline constexpr std::string_view kPidLabel = "process_id";
inline constexpr std::string_view kVmStateLabel = "vm_state";

inline constexpr std::string_view kWarningComment = "warning: ";
// A built-in's system name is its name and this. A script function's is
// "name (file:line)", or "name (file:line:column)".
inline constexpr std::string_view kBuiltinSuffix = " (built-in)";

namespace top {
enum : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType,
  kDocumentation,
};
}
namespace value_type {
enum : uint32_t { kType = 1, kUnit };
}
namespace sample {
enum : uint32_t { kLocation = 1, kValue, kLabel };
}
namespace label {
enum : uint32_t { kKey = 1, kText, kNumber, kUnit };
}
namespace mapping {
enum : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kOffset,
  kFile,
  kBuildId,
  kHasFunctions,
};
}
namespace location {
enum : uint32_t { kId = 1, kMapping, kAddress, kLine };
}
namespace line {
enum : uint32_t { kFunction = 1, kLine, kColumn };
}
namespace function {
enum : uint32_t { kId = 1, kName, kSystemName, kFile, kStartLine };
}

}  // namespace tickwell::pprof
