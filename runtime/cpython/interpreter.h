// What is known of the CPython in a process. It never changes, and can be
// found before Python starts.

#pragma once

#include "runtime/adapter/range.h"
#include "runtime/cpython/layout.h"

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

// Null unless `version`, in the form of Py_Version, is a known one. Layouts
// change until a version's first final release.
constexpr const Layout* LayoutOfRelease(uint64_t version) {
  constexpr uint64_t kFinalRelease = 0xf0;
  return version >> 24 == 3 && (version & 0xff) == kFinalRelease
             ? FindLayout(version >> 16 & 0xff)
             : nullptr;
}

inline constexpr char kUnknownRelease[] =
    "is not a release of 64-bit CPython 3.11 to 3.13";
inline constexpr char kUnusualBuild[] =
    "is a free-threaded or other special build";
inline constexpr char kOnlyNativeFrames[] =
    "cannot show Python frames, only native ones: Python";

// That of this process.
Interpreter FindInterpreter();

}  // namespace tickwell::cpython
