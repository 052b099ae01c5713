// SourceMap says where each part of a generated script came from. It reads
// version 3, without sections.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tickwell {

class SourceMap {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  // Lines and columns count from 0. Columns are in UTF-16 units.
  struct Segment {
    uint32_t line = 0;
    uint32_t column = 0;
    uint32_t source = kNone;
    uint32_t source_line = 0;
    uint32_t source_column = 0;
    uint32_t name = kNone;
  };

  // Nothing if it is damaged. Relative sources are taken from `folder`.
  static std::optional<SourceMap> Parse(std::string_view json,
                                        const std::string& folder);

  // Those of a generated line, up to the one that covers `column`.
  std::span<const Segment> OfLine(uint32_t line, uint32_t column = kNone) const;

  std::vector<Segment> segments;  // In order.
  std::vector<std::string> sources;
  std::vector<std::string> names;
};

}  // namespace tickwell
