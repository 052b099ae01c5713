// Findings answers simple questions of a recorded profile, without the code
// that reports use. Frames of the interpreter's own are left out.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell::testing {

class Findings {
 public:
  struct Row {
    std::string thread;
    std::string vm_state;
    std::string labels;              // "a=1 b=2", in order.
    std::vector<std::string> names;  // Root first.
    std::string shape;  // The names in a row, with "*" for each native run.
    uint32_t leaf_line = 0;
    Category leaf_category = Category::kOther;
    double weight = 0;
  };

  // `column` is that of the weights.
  explicit Findings(Profile profile, size_t column = 0);
  // Throws std::runtime_error unless it is a .tw file.
  static Findings OfFile(const std::string& path, size_t column = 0);
  // Also throws unless it has that sample type.
  static Findings OfFile(const std::string& path, std::string_view type);

  // Shares of all weight, from 0 to 1.
  double Self(std::string_view function) const;
  double Line(std::string_view function, uint32_t line) const;
  // Of the stacks in which these functions stand in this order, with any
  // between.
  double Under(const std::vector<std::string>& functions) const;
  double Total(const std::string& function) const { return Under({function}); }
  double InThread(std::string_view name) const;
  double Labelled(std::string_view labels) const;
  double InState(std::string_view vm_state) const;

  uint64_t Count(std::string_view counter) const;
  bool Warns(std::string_view words) const;
  // One line a stack, for a failing test's message.
  std::string Dump() const;

  double weight() const { return weight_; }
  const std::vector<Row>& rows() const { return rows_; }
  const Profile& profile() const { return profile_; }

  template <typename Predicate>
  double Share(Predicate matches) const {
    double sum = 0;
    for (const Row& row : rows_) sum += matches(row) ? row.weight : 0;
    return sum / weight_;
  }

 private:
  Profile profile_;
  std::vector<Row> rows_;
  double weight_ = 0;
};

}  // namespace tickwell::testing
