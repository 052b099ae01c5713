// How a profile says that a thread or a task was not running.
//
// Such a stack ends in a frame that is named for the kind of wait, as "[sleep]"
// is, and has that kind as its category. A frame survives every file format,
// which a column would not. Any other stack was running.
//
// With a timeline, a wait is an interval: it begins at its row's time, and
// lasts for its row's weight.

#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

struct WaitKind {
  Category category;
  std::string_view frame;  // The name of the frame that ends the stack.
  std::string_view state;  // As users type it.
};

inline constexpr std::array<WaitKind, 9> kWaitKinds = {{
    {Category::kRunnable, "[waiting for CPU]", "runnable"},
    {Category::kBlocked, "[blocked]", "blocked"},  // For an unknown cause.
    {Category::kLock, "[lock]", "lock"},
    {Category::kSleep, "[sleep]", "sleep"},
    {Category::kIo, "[I/O]", "io"},
    {Category::kChild, "[child or thread]", "child"},
    {Category::kGil, "[GIL]", "gil"},
    {Category::kCondition, "[condition]", "condition"},
    {Category::kAwait, "[await]", "await"},  // A suspended task.
}};

// Null if the category is not a wait's.
constexpr const WaitKind* WaitKindOf(Category category) {
  const auto* kind =
      std::ranges::find(kWaitKinds, category, &WaitKind::category);
  return kind == kWaitKinds.end() ? nullptr : kind;
}

// Goes by the name, since some formats keep no categories. Null for any other
// function.
inline const WaitKind* WaitKindOf(const Profile& profile, FunctionId function) {
  const std::string_view name =
      profile.strings[profile.functions[function].name];
  if (!name.starts_with('[')) return nullptr;
  const auto* kind = std::ranges::find(kWaitKinds, name, &WaitKind::frame);
  return kind == kWaitKinds.end() ? nullptr : kind;
}

// Null if the stack was running.
inline const WaitKind* WaitKindOf(const Profile& profile, StackId stack) {
  if (stack == StackId::kEmpty) return nullptr;
  return WaitKindOf(profile,
                    profile.frames[profile.stacks.frame(stack)].function);
}

// The subcategory of a wait on a futex whose purpose is not known.
inline constexpr std::string_view kFutexWait = "futex";

// `category` must be a wait's.
inline FrameId InternWaitFrame(Profile& profile, Category category,
                               std::string_view subcategory = "") {
  return profile.frames.Intern(
      {.function = profile.functions.Intern(
           {.name = profile.strings.Intern(WaitKindOf(category)->frame),
            .kind = FunctionKind::kBuiltin}),
       .category = category,
       .subcategory = profile.strings.Intern(subcategory)});
}

// For a row that is a wait. It has one weight in nanoseconds, or several alike.
inline double WaitLengthNs(const Profile& profile, const Samples& samples,
                           size_t row) {
  double length_ns = 0;
  for (size_t column = 0; column < samples.weights.size(); ++column) {
    if (profile.weight_types[column].unit != "nanoseconds") continue;
    length_ns = std::max(length_ns, samples.weights[column][row]);
  }
  return length_ns;
}

}  // namespace tickwell
