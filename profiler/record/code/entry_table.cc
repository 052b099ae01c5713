#include "profiler/record/code/entry_table.h"

namespace tickwell {

EntryRef EntryTable::Intern(const FunctionInfo& function, SharedId shared_id) {
  InternedEntry wanted;
  wanted.shared_id = shared_id;
  wanted.line = function.line;
  wanted.column = function.column;
  wanted.tag = function.tag;
  if (shared_id == SharedId::kNone) {
    wanted.name_prefix = FindText(function.prefix);
    wanted.name = FindText(function.name);
    wanted.resource_name = FindText(function.resource);
  }
  if (const auto known = entries_.find(&wanted); known != entries_.end()) {
    return (*known)->shared_from_this();
  }

  const std::shared_ptr<InternedEntry> entry(
      new InternedEntry, [this](InternedEntry* dead) { Destroy(dead); });
  entry->name_prefix = Retain(function.prefix.c_str());
  entry->name = Retain(function.name.c_str());
  entry->resource_name = Retain(function.resource.c_str());
  entry->shared_id = shared_id;
  entry->line = function.line;
  entry->column = function.column;
  entry->tag = function.tag;
  entries_.insert(entry.get());
  entry->serial = ++last_serial_;
  return entry;
}

const char* EntryTable::FindText(const std::string& text) const {
  const auto slot = strings_.find(std::string_view(text.c_str()));
  return slot != strings_.end() ? slot->second.text->c_str() : nullptr;
}

const char* EntryTable::Retain(std::string_view text) {
  auto slot = strings_.find(text);
  if (slot == strings_.end()) {
    auto copy = std::make_unique<const std::string>(text);
    const std::string_view key = *copy;
    slot = strings_.try_emplace(key, CountedString{std::move(copy)}).first;
  }
  ++slot->second.uses;
  return slot->second.text->c_str();
}

void EntryTable::Release(const char* text) {
  if (text == nullptr) return;
  const auto slot = strings_.find(std::string_view(text));
  if (--slot->second.uses == 0) strings_.erase(slot);
}

void EntryTable::Destroy(InternedEntry* entry) {
  // One without a serial ran out of memory before it got into the table.
  if (entry->serial != 0) entries_.erase(entry);
  Release(entry->name_prefix);
  Release(entry->name);
  Release(entry->resource_name);
  delete entry;
}

}  // namespace tickwell
