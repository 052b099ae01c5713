// How much a table watches itself. The mode is part of a table's type, so debug
// and release translation units can be linked together.

#pragma once

namespace tickwell {

enum class TableMode {
  kPlain,    // No extra bytes and no extra instructions.
  kStats,    // Keeps statistics.
  kChecked,  // Keeps statistics, and aborts with a message on misuse.
  // Keeps statistics once TICKWELL_STATS or EnableTableStats() asks for them.
  kOnRequest,
};

#if defined(TICKWELL_STATS) && !TICKWELL_STATS
constexpr TableMode kDefaultTableMode = TableMode::kPlain;
#elif !defined(NDEBUG)
constexpr TableMode kDefaultTableMode = TableMode::kChecked;
#elif defined(TICKWELL_STATS)
constexpr TableMode kDefaultTableMode = TableMode::kStats;
#else
constexpr TableMode kDefaultTableMode = TableMode::kPlain;
#endif

}  // namespace tickwell
