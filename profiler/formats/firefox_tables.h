// FirefoxTables reads the tables that lead from a Firefox profile's stacks to
// its strings. Each thread had its own; from version 56 the threads share their
// strings, and from version 60 all of them.
#pragma once

#include <optional>
#include <vector>

#include "profiler/formats/firefox_columns.h"
#include "profiler/formats/firefox_shared.h"

namespace tickwell {

class FirefoxTables {
 public:
  FirefoxTables(FirefoxShared& shared, Profile& profile)
      : shared_(shared), profile_(profile) {}

  // Each table that `owner` has replaces the one that was read before.
  void Read(Json owner);

  StringId StringAt(std::optional<Json> number) const;
  StackId StackAt(std::optional<Json> number) const;

 private:
  using Library = FirefoxShared::Library;

  struct Origin {
    ResourceId resource = ResourceId::kNone;
    Library library;
  };
  // Where a source map has put a function or a frame.
  struct Place {
    StringId file;
    uint32_t line;
    uint32_t column;
  };
  struct FunctionRow {
    FunctionId id;
    Library library;
    bool is_runtime_internal = false;
  };

  void ReadSources(Json json);
  void ReadPlaces(Json json);
  void ReadResources(Json json);
  void ReadFunctions(Json json, const Columns& frames);
  std::vector<Library> LibrariesOfFunctions(const Columns& frames,
                                            size_t functions) const;
  FunctionRow InternFunction(Function function, Library library);
  void ReadFrames(const Columns& table);
  void ReadStacks(Json json);

  FirefoxShared& shared_;
  Profile& profile_;
  std::vector<StringId> strings_;
  std::vector<StringId> sources_;
  std::vector<Place> places_;
  std::vector<Origin> resources_;
  std::vector<FunctionRow> functions_;
  std::vector<FrameId> frames_;
  std::vector<StackId> stacks_;
};

}  // namespace tickwell
