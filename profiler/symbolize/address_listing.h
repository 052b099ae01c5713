// The work of `tickwell symbolize`: for each address, a function and its
// "file:line" on two lines for each frame, innermost first, then a blank line.

#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "profiler/base/result.h"
#include "profiler/symbolize/symbolizer.h"

namespace tickwell {

// Both write to standard output.
Status ListAddresses(Symbolizer& symbolizer,
                     std::span<const uint64_t> addresses);

// Reads one address from each line. Answers all that it has read before it
// waits for more, so another program can hold a dialogue with it.
Status ListAddressesFromStandardInput(Symbolizer& symbolizer);

Result<uint64_t> ParseAddress(std::string_view text);

// Why the listing of the binary at `path` was incomplete. Empty if it was not.
std::string ExplainGaps(const Symbolizer& symbolizer, const std::string& path);

}  // namespace tickwell
