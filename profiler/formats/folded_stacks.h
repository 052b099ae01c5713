// FoldedStacks turns the stacks of a folded file into a profile's rows.
//
// A large file's time goes to cache misses in hash tables. So each name is
// mostly looked up in one table only, and the profile's other tables are filled
// at the end, each in a loop of its own, where the processor overlaps the
// misses.

#pragma once

#include <string_view>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

class FoldedStacks {
 public:
  // `profile` has no frames yet.
  explicit FoldedStacks(Profile& profile) : profile_(profile) {}

  // `text` is "root;...;leaf", and must outlive this object.
  StackId Intern(std::string_view text);

  // Makes the profile's functions, frames and stacks. It may change the stack
  // ids in the profile's samples.
  void Finish() &&;

 private:
  struct Name {
    std::string_view text;
    StringId function;
    StackId first_stack = StackId::kEmpty;
  };
  struct Step {
    StackId stack;
    size_t next_start;  // Just past the semicolon.
  };

  uint32_t NumberOf(std::string_view text);
  StackId Child(StackId parent, uint32_t name);
  std::vector<FrameId> InternFrames();

  Profile& profile_;
  std::vector<Name> names_;
  // By string: the first name that has it as its function, plus 1, or else 0.
  std::vector<uint32_t> first_numbers_;
  Map<std::string_view, uint32_t, "folded namesakes"> later_numbers_;

  // Until Finish, a row's frame is the number of its name.
  std::vector<StackTable::Row> rows_ = {{}};
  Map<uint64_t, StackId, "folded children"> later_children_;

  // Successive lines mostly start alike.
  std::string_view last_;
  std::vector<Step> path_ = {{StackId::kEmpty, 0}};
};

}  // namespace tickwell
