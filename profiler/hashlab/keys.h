// Reads the keys that `tickwell hash` judges hashes on.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/record/code/code_entry.h"

namespace tickwell {
struct Profile;
}

namespace tickwell::hashlab {

inline constexpr size_t kMaxKeys = 50'000'000;

// One key a line. Each fails if there is none; `source` is for messages.
// Text keys point into `text`.
Result<std::vector<std::string_view>> ReadTextKeys(std::string_view text,
                                                   std::string_view source);
Result<std::vector<uint64_t>> ReadIntKeys(std::string_view text,
                                          std::string_view source);

// The strings of these entries are addresses only, and cannot be read.
Result<std::vector<CodeEntry>> ReadCodeEntries(std::string_view text,
                                               std::string_view source);
std::vector<CodeEntry> CodeEntriesOf(const Profile& profile);

}  // namespace tickwell::hashlab
