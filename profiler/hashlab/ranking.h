// Ranks hash functions on a file of keys.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "tickwell/hashtable/quality.h"

namespace tickwell::hashlab {

struct RankOptions {
  // "text", "int" or "code-entry". Empty suits the file.
  std::string key_type;
  std::vector<std::string> hashes;   // Empty for all that suit the keys.
  std::vector<std::string> plugins;  // LIB.so:SYMBOL
  std::optional<TableModel> table;
  int bits = 0;  // The low bits of each hash that are kept; 0 for all.
};

struct RankedHash {
  std::string name;
  HashQuality quality;
  // Of a plugin whose width was guessed: the width of its greatest result.
  int bits_used = 0;
};

struct Ranking {
  std::string source;
  std::string key_type;
  std::vector<RankedHash> hashes;  // Best first; never empty.
  std::vector<std::string> warnings;
};

// `bytes` are lines of keys, or a .tw profile.
Result<Ranking> RankHashes(std::string_view bytes, std::string_view source,
                           const RankOptions& options);

std::string RankingAsText(const Ranking& ranking);
std::string RankingAsJson(const Ranking& ranking);

}  // namespace tickwell::hashlab
