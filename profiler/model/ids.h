// Row numbers in a Profile's tables. Each is valid for one profile only.

#pragma once

#include <cstdint>
#include <type_traits>

namespace tickwell {

enum class StringId : uint32_t { kEmpty = 0 };
enum class ResourceId : uint32_t { kNone = 0 };
enum class ModuleId : uint32_t { kNone = 0 };
enum class FunctionId : uint32_t {};
enum class FrameId : uint32_t {};
enum class StackId : uint32_t { kEmpty = 0 };
enum class LabelSetId : uint32_t { kNone = 0 };

template <typename Id>
constexpr uint32_t Index(Id id) {
  static_assert(std::is_enum_v<Id>);
  return static_cast<uint32_t>(id);
}

}  // namespace tickwell
