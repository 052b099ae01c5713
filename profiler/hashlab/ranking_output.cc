#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>

#include "profiler/hashlab/ranking.h"

namespace tickwell::hashlab {
namespace {

size_t NameWidth(const Ranking& ranking) {
  size_t width = 8;
  for (const RankedHash& hash : ranking.hashes) {
    width = std::max(width, hash.name.size());
  }
  return width;
}

// Keeps a column narrow when a figure is huge.
std::string Figure(double value) {
  return fmt::format("{:.{}f}", value, value < 1000 ? 2 : 0);
}

std::string Marked(double value, bool is_flagged) {
  return (is_flagged ? "*" : "") + Figure(value);
}

std::string SummaryTable(const Ranking& ranking) {
  constexpr std::string_view kRow =
      "{:>2}  {:<{}}  {:<7} {:>4} {:>10} {:>9} {:>8} {:>9} {:>11} {:>7} "
      "{:>9}\n";
  const size_t width = NameWidth(ranking);
  std::string text = fmt::format(
      kRow, "#", "hash", width, "verdict", "bits", "collisions", "expected",
      "low bits", "high bits", "avalanche", "hash ns", "lookup ns");
  size_t rank = 0;
  for (const auto& [name, quality, bits_used] : ranking.hashes) {
    text +=
        fmt::format(kRow, ++rank, name, width,
                    quality.passed() ? "pass" : "FLAGGED", quality.bits,
                    fmt::format("{}{}", quality.too_many_collisions ? "*" : "",
                                quality.collisions),
                    Figure(quality.expected_collisions),
                    Marked(quality.low_bits, quality.uneven_low_bits),
                    Marked(quality.high_bits, quality.uneven_high_bits),
                    fmt::format("{:.2f} {:.2f}", quality.avalanche.mean_bias,
                                quality.avalanche.worst_bias),
                    Figure(quality.hash_ns), Figure(quality.lookup_ns));
  }
  return text + fmt::format(
                    "\nLow and high bits: 1 is even. Avalanche: mean and worst "
                    "bias; an ideal mean is {:.2f} here.\n"
                    "A * marks a figure that caused a flag.\n",
                    ranking.hashes[0].quality.avalanche.noise);
}

std::string ProbeTable(const Ranking& ranking, std::string_view scheme) {
  const size_t width = NameWidth(ranking) + 2;
  const auto row = [&](std::string_view label, const HashQuality& quality,
                       const auto& cell) {
    std::string text = fmt::format("{:<{}}", label, width);
    for (const ProbeLengths& lengths : quality.probes) {
      if (lengths.scheme == scheme)
        text += fmt::format(" {:>19}", cell(lengths));
    }
    return text + "\n";
  };
  const HashQuality& first = ranking.hashes[0].quality;
  std::string text = "\n" + row(scheme, first, [](const ProbeLengths& lengths) {
                       return fmt::format("load {}", lengths.load);
                     });
  text += row("  (ideal)", first, [](const ProbeLengths& lengths) {
    return Figure(lengths.ideal_hit) + " / " + Figure(lengths.ideal_miss);
  });
  for (const RankedHash& hash : ranking.hashes) {
    text +=
        row("  " + hash.name, hash.quality, [](const ProbeLengths& lengths) {
          return (lengths.cut_short ? ">" : "") +
                 Marked(lengths.hit, lengths.hit_too_long) + " / " +
                 Marked(lengths.miss, lengths.miss_too_long);
        });
  }
  return text;
}

class RankingWriter {
 public:
  std::string Write(const Ranking& ranking) {
    json_.SetMaxDecimalPlaces(6);
    json_.StartObject();
    Text("kind", "hash-ranking");
    Count("version", 1);
    Text("source", ranking.source);
    Text("key_type", ranking.key_type);
    Count("keys", ranking.hashes[0].quality.keys);
    Count("duplicates", ranking.hashes[0].quality.duplicates);
    if (const auto& table = ranking.hashes[0].quality.table) {
      json_.Key("table");
      json_.StartObject();
      Text("scheme", TableModel::kSchemeNames[table->scheme]);
      Text("index", TableModel::kIndexNames[table->index]);
      json_.EndObject();
    }
    json_.Key("hashes");
    json_.StartArray();
    for (const RankedHash& hash : ranking.hashes) Hash(hash.name, hash.quality);
    json_.EndArray();
    json_.EndObject();
    return std::string(buffer_.GetString()) + "\n";
  }

 private:
  void Hash(const std::string& name, const HashQuality& quality) {
    json_.StartObject();
    Text("name", name);
    Count("bits", quality.bits);
    Flag("passed", quality.passed());
    Text("verdict", quality.Verdict());
    json_.Key("problems");
    json_.StartArray();
    if (quality.too_many_collisions) json_.String("collisions");
    if (quality.uneven_low_bits) json_.String("low-bits");
    if (quality.uneven_high_bits) json_.String("high-bits");
    if (quality.uneven_modulo) json_.String("modulo");
    if (quality.has_long_probes()) json_.String("probes");
    json_.EndArray();
    Count("collisions", quality.collisions);
    Number("expected_collisions", quality.expected_collisions);
    Number("low_bits", quality.low_bits);
    Number("high_bits", quality.high_bits);
    if (quality.table && quality.table->index == TableModel::kModulo) {
      Number("modulo", quality.modulo);
    }
    json_.Key("avalanche");
    json_.StartObject();
    Number("mean_bias", quality.avalanche.mean_bias);
    Number("worst_bias", quality.avalanche.worst_bias);
    Number("noise", quality.avalanche.noise);
    json_.EndObject();
    json_.Key("probes");
    json_.StartArray();
    for (const ProbeLengths& lengths : quality.probes) Probes(lengths);
    json_.EndArray();
    Number("hash_ns", quality.hash_ns);
    Number("lookup_ns", quality.lookup_ns);
    json_.EndObject();
  }

  void Probes(const ProbeLengths& lengths) {
    json_.StartObject();
    Text("scheme", lengths.scheme);
    Number("load", lengths.load);
    Number("hit", lengths.hit);
    Number("miss", lengths.miss);
    Number("ideal_hit", lengths.ideal_hit);
    Number("ideal_miss", lengths.ideal_miss);
    Flag("cut_short", lengths.cut_short);
    Flag("hit_too_long", lengths.hit_too_long);
    Flag("miss_too_long", lengths.miss_too_long);
    json_.EndObject();
  }

  void Text(const char* key, const std::string& value) {
    json_.Key(key);
    json_.String(value.c_str());
  }
  void Count(const char* key, uint64_t value) {
    json_.Key(key);
    json_.Uint64(value);
  }
  void Number(const char* key, double value) {
    json_.Key(key);
    json_.Double(value);
  }
  void Flag(const char* key, bool value) {
    json_.Key(key);
    json_.Bool(value);
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> json_{buffer_};
};

}  // namespace

std::string RankingAsText(const Ranking& ranking) {
  const HashQuality& first = ranking.hashes[0].quality;
  std::string text =
      fmt::format("{} keys: {} distinct, {} duplicate\n\n", ranking.key_type,
                  first.keys, first.duplicates);
  if (first.table) {
    text.insert(text.size() - 1,
                fmt::format("judged for --table {} --index {}\n",
                            TableModel::kSchemeNames[first.table->scheme],
                            TableModel::kIndexNames[first.table->index]));
  }
  text += SummaryTable(ranking);
  if (first.probes.empty()) {
    text += "\nThese keys are too few to show probe lengths, or most faults.\n";
  } else {
    text += "\nProbes per hit / miss, with the hash used unmixed:\n";
    std::string_view shown;
    for (const ProbeLengths& lengths : first.probes) {
      if (lengths.scheme != shown)
        text += ProbeTable(ranking, shown = lengths.scheme);
    }
  }
  std::string_view separator = "\n";
  for (const auto& [name, quality, bits_used] : ranking.hashes) {
    if (quality.passed()) continue;
    text += fmt::format("{}{}: {}.\n", separator, name, quality.Verdict());
    if (quality.uneven_modulo) {
      text += fmt::format(
          "  Keys share a remainder {} times as often as by chance.\n",
          Figure(quality.modulo));
    }
    separator = "";
  }
  return text;
}

std::string RankingAsJson(const Ranking& ranking) {
  return RankingWriter().Write(ranking);
}

}  // namespace tickwell::hashlab
