#include "profiler/model/interned.h"

#include <algorithm>

#include "tickwell/hashtable/hash.h"

namespace tickwell {

StringTable::StringTable(const StringTable& other) : index_(other.index_) {
  views_.reserve(other.size());
  for (size_t row = 1; row < other.size(); ++row) {
    views_.push_back(Store(other.views_[row]));
  }
}

StringTable& StringTable::operator=(const StringTable& other) {
  *this = StringTable(other);
  return *this;
}

StringId StringTable::Intern(std::string_view text) {
  if (text.empty()) return StringId::kEmpty;
  const uint64_t hash = HashBytes(text);
  const auto matches = [&](StringId other) { return (*this)[other] == text; };
  if (const auto known = index_.Find(hash, matches)) return *known;
  const StringId id{static_cast<uint32_t>(views_.size())};
  views_.push_back(Store(text));
  index_.Add(hash, id);
  return id;
}

std::optional<StringId> StringTable::Find(std::string_view text) const {
  if (text.empty()) return StringId::kEmpty;
  return index_.Find(HashBytes(text),
                     [&](StringId other) { return (*this)[other] == text; });
}

std::string_view StringTable::Store(std::string_view text) {
  const size_t needed = text.size() + 1;
  if (blocks_.empty() ||
      blocks_.back().capacity() - blocks_.back().size() < needed) {
    // From 1 KB, doubling up to 256 KB.
    const size_t usual = size_t{1024} << std::min<size_t>(blocks_.size(), 8);
    blocks_.emplace_back().reserve(std::max(usual, needed));
  }
  std::vector<char>& block = blocks_.back();
  const size_t start = block.size();
  block.resize(start + needed);
  text.copy(&block[start], text.size());
  return {&block[start], text.size()};
}

}  // namespace tickwell
