// Recognises a language's runtime by the name of one of its files.
#pragma once

#include <string>

#include "runtime/include/preload_protocol.h"

namespace tickwell {

struct KnownRuntime {
  const char* name;
  // kNone unless we can read its stacks.
  preload::Describer describer;
  // How to have it write a perf map, if it can.
  const char* flags;

  // What a profile lacks where its stacks are not read.
  std::string WhatIsMissing() const;
};

// Null for any other file.
const KnownRuntime* RuntimeInFile(const std::string& path);

// Its adapter has it describe its code, and works only from inside.
extern const KnownRuntime kNodeRuntime;

}  // namespace tickwell
