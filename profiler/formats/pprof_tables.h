// PprofTables reads what a pprof file's samples refer to. Its tables must be
// filled in the order of their methods. Each throws protozero::exception.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profiler/model/profile.h"
#include "profiler/model/protobuf.h"

namespace tickwell {

// Rows by pprof's ids, which nearly always are 1, 2, 3..., but need not be.
template <typename Row>
class RowsById {
 public:
  explicit RowsById(std::string_view table) : table_(table) {}

  void Add(uint64_t id, const Row& row) {
    if (id == 0) throw BadMessage("a {} has no id", table_);
    if (Find(id) != nullptr) {
      throw BadMessage("there is more than one {} {}", table_, id);
    }
    if (id == dense_.size() + 1) {
      dense_.push_back(row);
    } else {
      sparse_.try_emplace(id, row);
    }
  }

  const Row& operator[](uint64_t id) const {
    if (const Row* row = Find(id)) return *row;
    throw BadMessage("there is no {} {}", table_, id);
  }

  const Row* Find(uint64_t id) const {
    if (id - 1 < dense_.size()) return &dense_[id - 1];
    const auto slot = sparse_.find(id);
    return slot == sparse_.end() ? nullptr : &slot->second;
  }

 private:
  std::string_view table_;
  std::vector<Row> dense_;
  Map<uint64_t, Row, "pprof ids"> sparse_;
};

class PprofTables {
 public:
  explicit PprofTables(Profile& profile) : profile_(profile) {}

  void AddString(std::string_view text);
  void AddMapping(std::string_view message);
  void AddFunction(std::string_view message);
  void AddLocation(std::string_view message);

  StringId String(uint64_t row) const;
  std::string_view Text(uint64_t row) const {
    return profile_.strings[String(row)];
  }

  // The real function first, then those inlined into it.
  std::span<const FrameId> FramesAt(uint64_t location) const {
    const Range range = locations_[location];
    return {frames_.data() + range.start, range.count};
  }

 private:
  struct Mapping {
    ModuleId module = ModuleId::kNone;
    ResourceId library = ResourceId::kNone;
    uint64_t bias = 0;  // From an address in memory to one in the file.
  };
  struct Range {
    uint32_t start;
    uint32_t count;
  };

  Profile& profile_;
  std::vector<StringId> strings_;
  RowsById<Mapping> mappings_{"mapping"};
  RowsById<Function> functions_{"function"};
  RowsById<Range> locations_{"location"};
  std::vector<FrameId> frames_;
  std::vector<std::string_view> lines_;  // Of one location.
};

}  // namespace tickwell
