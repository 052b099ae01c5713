// FirefoxShared reads what the threads of a Firefox profile share: the
// recording's description, categories and libraries.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profiler/formats/json.h"
#include "profiler/model/profile.h"

namespace tickwell {

class FirefoxShared {
 public:
  struct Library {
    ModuleId module = ModuleId::kNone;
    uint64_t base = 0;  // From the file's addresses to link-time ones.
  };

  FirefoxShared(Json root, Profile& profile);

  // What the weights measure, if Tickwell wrote the file.
  std::string_view weight_name() const { return weight_name_; }

  void SetCategory(Json category, std::optional<Json> subcategory,
                   Frame& frame) const;
  Library LibraryAt(Json number) const;

  // Asks for symbols if the file has none and the very binary is at hand. The
  // file's addresses count from its first segment, which only the binary tells.
  Library WithSymbolsWanted(Library library);

 private:
  struct CategoryRow {
    Category category = Category::kOther;
    std::vector<StringId> subcategories;
  };

  void ReadMeta(Json meta);
  void AddNote(Json note);
  void AddCategory(Json json);

  Profile& profile_;
  bool lacks_symbols_ = false;
  std::string_view weight_name_;
  std::vector<CategoryRow> categories_;
  std::vector<ModuleId> libraries_;
  Map<ModuleId, Library, "Firefox binaries"> binaries_;
};

}  // namespace tickwell
