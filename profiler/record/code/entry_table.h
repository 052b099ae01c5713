// EntryTable interns CodeEntries by GetCallUid and IsSameAs.
//
// An entry and its strings live as long as an EntryRef to it does. Profiles
// copy the names that they need, so dead code is freed while they run. Threads:
// one at a time, for the table and all its references.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "profiler/base/tables.h"
#include "profiler/record/code/code_entry.h"

namespace tickwell {

struct InternedEntry : CodeEntry, std::enable_shared_from_this<InternedEntry> {
  uint64_t serial = 0;  // Never reused, unlike its address.
};

using EntryRef = std::shared_ptr<const InternedEntry>;

// Must outlive its references.
class EntryTable {
 public:
  EntryTable() = default;
  EntryTable(const EntryTable&) = delete;
  EntryTable& operator=(const EntryTable&) = delete;

  // Of descriptions with one shared id, the first gives the names. It allocates
  // nothing for an entry that is known.
  EntryRef Intern(const FunctionInfo& function, SharedId shared_id);

  size_t entry_count() const { return entries_.size(); }
  size_t string_count() const { return strings_.size(); }

 private:
  struct EntryTraits {
    static uint64_t Hash(const CodeEntry* entry) { return entry->GetCallUid(); }
    static bool IsMatch(const CodeEntry* query, const CodeEntry* entry) {
      return query->IsSameAs(*entry);
    }
  };
  struct CountedString {
    std::unique_ptr<const std::string> text;  // Stays put as the table grows.
    size_t uses = 0;
  };

  // Null unless some entry has this text.
  const char* FindText(const std::string& text) const;
  const char* Retain(std::string_view text);
  void Release(const char* text);
  void Destroy(InternedEntry* entry);

  Map<std::string_view, CountedString, "code strings"> strings_;
  Set<const InternedEntry*, "code entries", EntryTraits> entries_;
  uint64_t last_serial_ = 0;
};

}  // namespace tickwell
