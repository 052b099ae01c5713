// Takes apart the names that JIT compilers give to their code. V8's look like
//   JS:*parse /srv/app.js:12:15    Builtin:ArrayPrototypePush    RegExp:a+b
// Any other runtime's name is kept whole.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

struct CodeName {
  std::string function;  // The same for all tiers.
  FunctionKind kind = FunctionKind::kScript;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  Category category = Category::kJit;
  std::string_view tier;
  bool is_runtime_internal = false;
  // Below its optimising tiers, V8 writes offsets into bytecode as if they were
  // offsets into machine code.
  bool has_true_lines = true;
};

CodeName ParseCodeName(std::string_view name);

// V8 knows an ES module by its file: URL. Other names stay as they are.
std::string PathOfScript(std::string_view script);

// V8's built-ins lie within its binary, under symbols such as "Builtins_Add".
std::optional<CodeName> ParseV8BuiltinSymbol(std::string_view symbol);

}  // namespace tickwell
