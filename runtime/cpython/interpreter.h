// What is known of the CPython in a process. It never changes, and can be
// found before Python starts.

#pragma once

#include "runtime/adapter/range.h"
#include "runtime/cpython/published_layout.h"

namespace tickwell::cpython {

using adapter::Range;

struct Interpreter {
  Layout layout;
  Range module;       // The program or library that holds its code.
  Range runtime;      // A variable, with the main interpreter and thread in it.
  Address code_type;  // The type of code objects.
  bool is_elsewhere;  // In another process, which tells of no freed code.
  char problem[256];  // If not empty, why the rest is unknown.
};

// Nothing unless `version`, in the form of Py_Version, is a known one. Layouts
// change until a version's first final release. `runtime` is that variable's
// start.
constexpr std::optional<Layout> LayoutOfRelease(uint64_t version,
                                                const PublishedWords& runtime) {
  constexpr uint64_t kFinalRelease = 0xf0;
  if (version >> 24 != 3 || (version & 0xff) != kFinalRelease)
    return std::nullopt;
  const uint32_t minor = version >> 16 & 0xff;
  const Layout* listed = FindLayout(minor);
  return listed != nullptr ? *listed : PublishedLayout(minor, runtime);
}

inline constexpr char kUnknownRelease[] =
    "is not a release of 64-bit CPython 3.11 to 3.15";
inline constexpr char kUnusualBuild[] =
    "is a special build, such as a free-threaded one before 3.14";
inline constexpr char kOnlyNativeFrames[] =
    "cannot show Python frames, only native ones: Python";

// That of this process.
Interpreter FindInterpreter();

}  // namespace tickwell::cpython
