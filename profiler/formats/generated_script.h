// GeneratedScript is the text that V8 ran under some file's name, with its
// source map.
#pragma once

#include <functional>
#include <map>

#include "profiler/formats/source_map.h"

namespace tickwell {

// Nothing unless it is a regular file that may be read.
using ReadScript =
    std::function<std::optional<std::string>(const std::string&)>;

// Each counts from 0.
struct ScriptPlace {
  uint32_t line;
  uint32_t column;
};

class ScriptText {
 public:
  ScriptText() = default;
  explicit ScriptText(std::string_view utf8);

  // The rest of the line. A character beyond ASCII is a '_' for each UTF-16
  // unit, so that columns agree with V8's.
  std::string_view From(ScriptPlace place) const;
  bool StartsToken(ScriptPlace place) const;
  bool HasWord(ScriptPlace place, std::string_view word) const;

 private:
  std::vector<std::string> lines_;
};

struct GeneratedScript {
  ScriptText text;
  std::optional<SourceMap> map;
  // Otherwise a loader has changed it in memory, in a way that is unknown.
  bool is_known = true;
  std::string problem;
};

class ScriptFinder {
 public:
  explicit ScriptFinder(const ReadScript& read) : read_(read) {}

  // `functions` are where V8 says that some of its functions start.
  GeneratedScript Find(const std::string& path,
                       std::span<const ScriptPlace> functions);

 private:
  std::optional<std::string> ReadMap(const std::string& path,
                                     std::string_view url, std::string& folder);
  std::optional<GeneratedScript> FindInTsxCache(
      const std::string& path, std::span<const ScriptPlace> functions);

  const ReadScript& read_;
  // From a source's path to the files that may hold what tsx made of it.
  std::optional<std::multimap<std::string, std::string>> tsx_cache_;
};

}  // namespace tickwell
