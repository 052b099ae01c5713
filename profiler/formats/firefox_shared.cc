#include "profiler/formats/firefox_shared.h"

#include <algorithm>
#include <utility>

#include "profiler/formats/reading.h"
#include "profiler/symbolize/elf_file.h"

namespace tickwell {
namespace {

constexpr int kOldestVersion = 44;
constexpr int kNewestVersion = 75;

// The names that the Firefox Profiler and samply give to categories.
constexpr std::pair<std::string_view, Category> kForeignCategories[] = {
    {"Other", Category::kOther},    {"Interpreter", Category::kInterpreter},
    {"Baseline", Category::kJit},   {"Ion", Category::kJit},
    {"Maglev", Category::kJit},     {"Turbofan", Category::kJit},
    {"DFG", Category::kJit},        {"FTL", Category::kJit},
    {"User", Category::kNative},    {"Kernel", Category::kNative},
    {"Builtin", Category::kNative}, {"GC / CC", Category::kGc},
    {"Idle", Category::kIdle},
};

}  // namespace

FirefoxShared::FirefoxShared(Json root, Profile& profile) : profile_(profile) {
  ReadMeta(root["meta"]);
  if (const auto libs = root.Find("libs")) {
    libs->ForEach([&](Json library) {
      libraries_.push_back(profile_.modules.Intern(
          {.path = profile_.strings.Intern(library.StringOrEmpty("path")),
           .build_id =
               profile_.strings.Intern(library.StringOrEmpty("codeId"))}));
    });
  }
}

void FirefoxShared::SetCategory(Json category, std::optional<Json> subcategory,
                                Frame& frame) const {
  const CategoryRow& row = RowAt(categories_, category, "category");
  frame.category = row.category;
  frame.subcategory =
      subcategory ? RowAt(row.subcategories, *subcategory, "subcategory")
                  : row.subcategories[0];
}

FirefoxShared::Library FirefoxShared::LibraryAt(Json number) const {
  return {RowAt(libraries_, number, "library")};
}

FirefoxShared::Library FirefoxShared::WithSymbolsWanted(Library library) {
  const auto [slot, is_new] = binaries_.try_emplace(library.module, library);
  Module module = profile_.modules[library.module];
  if (!is_new || !lacks_symbols_ || module.build_id == StringId::kEmpty) {
    return slot->second;
  }
  const Result<ElfFile> binary =
      ElfFile::Open(std::string(profile_.strings[module.path]));
  if (binary && binary->build_id() == profile_.strings[module.build_id]) {
    if (const GElf_Phdr* first = binary->FindSegment(PT_LOAD)) {
      module.needs_symbols = true;
      slot->second = {profile_.modules.Intern(module), first->p_vaddr};
    }
  }
  return slot->second;
}

void FirefoxShared::ReadMeta(Json meta) {
  const std::optional<Json> version = meta.Find("preprocessedProfileVersion");
  if (!version) {
    meta.Reject(
        "this is Gecko's raw format, which tickwell does not read; open it in "
        "the Firefox Profiler and download it from there");
  }
  if (version->Integer() < kOldestVersion ||
      version->Integer() > kNewestVersion) {
    version->Reject(
        fmt::format("the format is version {}; tickwell reads {} to {}",
                    version->Integer(), kOldestVersion, kNewestVersion));
  }
  Recording& recording = profile_.recording;
  recording.title = meta.StringOrEmpty("product");
  recording.period_ns =
      ToTimeNs(std::max(0.0, meta.NumberOr("interval", 0)) * 1e6);
  recording.start_unix_ns = ToTimeNs(meta.NumberOr("startTime", 0) * 1e6);
  const std::optional<Json> symbolicated = meta.Find("symbolicated");
  lacks_symbols_ = symbolicated && !symbolicated->Bool();
  if (const auto categories = meta.Find("categories")) {
    categories->ForEach([&](Json category) { AddCategory(category); });
  }
  if (const auto sections = meta.Find("extra")) {
    sections->ForEach([&](Json section) {
      if (section.StringOrEmpty("label") != "Tickwell") return;
      section["entries"].ForEach([&](Json note) { AddNote(note); });
    });
  }
}

void FirefoxShared::AddNote(Json note) {
  const std::string_view label = note.StringOrEmpty("label");
  if (label == "Weight") weight_name_ = note["value"].String();
  if (label == "Warning") {
    profile_.recording.warnings.emplace_back(note["value"].String());
  }
}

// A category that is not one of ours lives on as a subcategory.
void FirefoxShared::AddCategory(Json json) {
  CategoryRow& row = categories_.emplace_back();
  std::string_view name = json["name"].String();
  for (const auto& [foreign, category] : kForeignCategories) {
    if (name == foreign) row.category = category;
  }
  for (size_t ours = 0; ours < kCategoryCount; ++ours) {
    if (name != CategoryName(static_cast<Category>(ours))) continue;
    row.category = static_cast<Category>(ours);
    name = "";
  }
  if (name == "Other" || name == "Interpreter" || name == "Idle") name = "";
  if (const auto subcategories = json.Find("subcategories")) {
    subcategories->ForEach([&](Json sub) {
      row.subcategories.push_back(profile_.strings.Intern(sub.String()));
    });
  }
  // The first is always "Other".
  if (row.subcategories.empty()) row.subcategories.emplace_back();
  row.subcategories[0] = profile_.strings.Intern(name);
}

}  // namespace tickwell
