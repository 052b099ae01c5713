#include "profiler/hashlab/ranking.h"

#include <algorithm>
#include <cctype>
#include <functional>

#include "profiler/hashlab/hashes.h"
#include "profiler/hashlab/keys.h"
#include "profiler/model/tw_reader.h"

// Flips the bits that vary between entries: the low halves of the name's and
// the resource's addresses, and 16 bits of the line.
template <>
struct tickwell::KeyBits<tickwell::CodeEntry> {
  static size_t Count(const CodeEntry&) { return 80; }
  static CodeEntry Flip(CodeEntry entry, size_t bit, std::string&) {
    if (bit >= 64) {
      entry.line ^= 1u << (bit - 64);
      return entry;
    }
    const char*& text = bit < 32 ? entry.name : entry.resource_name;
    text = reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(text) ^
                                         uintptr_t{1} << bit % 32);
    return entry;
  }
};

namespace tickwell::hashlab {
namespace {

struct EntryTraits {
  static uint64_t Hash(const CodeEntry& entry) { return entry.GetCallUid(); }
  static bool IsMatch(const CodeEntry& query, const CodeEntry& entry) {
    return query.IsSameAs(entry);
  }
};

// So that "FNV-1a" and "std::hash" are understood.
std::string Canonical(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter)) plain += static_cast<char>(std::tolower(letter));
  }
  if (plain == "stdhash") return "std";
  if (plain == "absl") return "abseil";
  return plain == "v8" ? "v8xor" : plain;
}

struct Candidates {
  std::vector<BuiltinHash> builtins;
  std::vector<PluginHash> plugins;
  std::optional<TableModel> table;
  int bits;
};

Result<Candidates> Choose(const RankOptions& options, bool for_entries) {
  Candidates chosen = {BuiltinHashes(), {}, options.table, options.bits};
  std::vector<std::string> wanted;
  std::string known;
  for (const BuiltinHash& hash : chosen.builtins) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", hash.name);
  }
  for (const std::string& spec : options.plugins) {
    Result<PluginHash> plugin = LoadPlugin(spec);
    TW_RETURN_IF_ERROR(plugin);
    chosen.plugins.push_back(*plugin);
  }
  for (const std::string& name : options.hashes) {
    wanted.push_back(Canonical(name));
    const auto is_it = [&](const auto& hash) {
      return Canonical(hash.name) == wanted.back();
    };
    if (std::ranges::any_of(chosen.plugins, is_it)) continue;
    const auto hash = std::ranges::find_if(chosen.builtins, is_it);
    if (hash == chosen.builtins.end()) {
      return Fail("--hash: unknown hash \"{}\"; expected {}", name, known);
    }
    if (hash->of_text == nullptr && !for_entries) {
      return Fail("--hash: {} needs --keys code-entry", hash->name);
    }
  }
  std::erase_if(chosen.builtins, [&](const BuiltinHash& hash) {
    if (wanted.empty()) return hash.of_text == nullptr && !for_entries;
    return std::ranges::count(wanted, Canonical(hash.name)) == 0;
  });
  return chosen;
}

bool RanksBefore(const RankedHash& a, const RankedHash& b) {
  const auto order = [](const HashQuality& quality) {
    if (quality.passed()) return std::pair(0, quality.lookup_ns);
    if (quality.table) return std::pair(1, quality.lookup_ns);
    return std::pair(quality.too_many_collisions ? 2 : 1,
                     std::max(quality.low_bits, quality.high_bits));
  };
  return order(a.quality) < order(b.quality);
}

template <typename Key, typename Traits = DefaultTraits<Key>>
Result<std::vector<RankedHash>> Rank(
    const Result<std::vector<Key>>& keys, const Candidates& candidates,
    uint64_t (*BuiltinHash::*function)(const Key&)) {
  TW_RETURN_IF_ERROR(keys);
  const KeySample<Key, Traits> sample(*keys);
  // One type for all, so that the analysis is compiled once for each key type.
  using Hasher = std::function<uint64_t(const Key&)>;
  std::vector<RankedHash> ranked;
  for (const BuiltinHash& hash : candidates.builtins) {
    const int bits =
        candidates.bits == 0 ? hash.bits : std::min(hash.bits, candidates.bits);
    ranked.push_back(
        {std::string(hash.name),
         sample.Analyze(Hasher(hash.*function), bits, candidates.table)});
  }
  for (const PluginHash& plugin : candidates.plugins) {
    uint64_t ones = 0;
    if (candidates.bits == 0) {
      for (const Key& key : sample.keys()) ones |= plugin(key);
    }
    const int used = static_cast<int>(std::bit_width(ones));
    const int bits = candidates.bits != 0 ? candidates.bits
                     : used > 32          ? 64
                                          : 32;
    ranked.push_back({plugin.name,
                      sample.Analyze(Hasher(plugin), bits, candidates.table),
                      used});
  }
  std::sort(ranked.begin(), ranked.end(), RanksBefore);
  return ranked;
}

Result<std::vector<RankedHash>> RankProfile(std::string_view bytes,
                                            const Candidates& candidates,
                                            Ranking& ranking) {
  if (ranking.key_type == "int") {
    return Fail(
        "{}: a profile's functions are not numbers; use --keys "
        "code-entry or text",
        ranking.source);
  }
  const Result<Profile> profile = DecodeTw(bytes, ranking.source);
  TW_RETURN_IF_ERROR(profile);
  ranking.warnings = profile->recording.warnings;
  if (profile->functions.size() == 0) {
    return Fail("{}: no keys; the profile has no functions", ranking.source);
  }
  if (ranking.key_type == "code-entry") {
    return Rank<CodeEntry, EntryTraits>(CodeEntriesOf(*profile), candidates,
                                        &BuiltinHash::of_entry);
  }
  std::vector<std::string> names;
  names.reserve(profile->functions.size());
  for (uint32_t row = 0; row < profile->functions.size(); ++row) {
    names.push_back(profile->DisplayName(FunctionId{row}));
  }
  return Rank<std::string_view>(
      std::vector<std::string_view>(names.begin(), names.end()), candidates,
      &BuiltinHash::of_text);
}

Result<std::vector<RankedHash>> RankLines(std::string_view text,
                                          const Candidates& candidates,
                                          const Ranking& ranking) {
  if (ranking.key_type == "int") {
    return Rank<uint64_t>(ReadIntKeys(text, ranking.source), candidates,
                          &BuiltinHash::of_int);
  }
  if (ranking.key_type == "code-entry") {
    return Rank<CodeEntry, EntryTraits>(ReadCodeEntries(text, ranking.source),
                                        candidates, &BuiltinHash::of_entry);
  }
  return Rank<std::string_view>(ReadTextKeys(text, ranking.source), candidates,
                                &BuiltinHash::of_text);
}

}  // namespace

Result<Ranking> RankHashes(std::string_view bytes, std::string_view source,
                           const RankOptions& options) {
  const bool is_profile = !bytes.empty() && LooksLikeTw(bytes);
  Ranking ranking = {std::string(source), options.key_type};
  if (ranking.key_type.empty()) {
    ranking.key_type = is_profile ? "code-entry" : "text";
  }
  const Result<Candidates> candidates =
      Choose(options, ranking.key_type == "code-entry");
  TW_RETURN_IF_ERROR(candidates);
  auto ranked = is_profile ? RankProfile(bytes, *candidates, ranking)
                           : RankLines(bytes, *candidates, ranking);
  TW_RETURN_IF_ERROR(ranked);
  ranking.hashes = std::move(*ranked);
  for (const auto& [name, quality, bits_used] : ranking.hashes) {
    // Fewer bits than this are a fault, and not a width.
    if (quality.passed() || bits_used < 16 || bits_used == quality.bits)
      continue;
    ranking.warnings.push_back(
        fmt::format("no result of {0} exceeds {1} bits; if that is its width, "
                    "add --bits {1}",
                    name, bits_used));
  }
  return ranking;
}

}  // namespace tickwell::hashlab
