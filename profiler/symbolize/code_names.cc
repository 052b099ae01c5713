#include "profiler/symbolize/code_names.h"

#include <algorithm>
#include <charconv>

#include "profiler/symbolize/text.h"

namespace tickwell {
namespace {

struct V8Tier {
  char mark;
  std::string_view name;
  Category category;
  bool has_true_lines;
};
constexpr V8Tier kV8Tiers[] = {{'~', "Ignition", Category::kInterpreter, false},
                               {'^', "Sparkplug", Category::kJit, false},
                               {'+', "Maglev", Category::kJit, true},
                               {'*', "TurboFan", Category::kJit, true}};

bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool ConsumeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Takes ":NUMBER" off the end. Gives 0, and takes nothing, if it is not there.
uint32_t ConsumeLastNumber(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return 0;
  uint32_t number = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) return 0;
  text = text.substr(0, colon);
  return number;
}

// Both a name ("get size") and a path may hold spaces, so this looks for where
// a path or a URL starts.
size_t FindSpaceBeforeScript(std::string_view text) {
  if (text.starts_with(' ')) return 0;
  const size_t space =
      std::min({text.find(" /"), text.find(" file://"), text.find(" node:")});
  return space == std::string_view::npos ? text.rfind(' ') : space;
}

CodeName ParseWebAssembly(std::string_view text) {
  CodeName code;
  if (ConsumeSuffix(text, "-liftoff")) code.tier = "Liftoff";
  if (ConsumeSuffix(text, "-turbofan")) code.tier = "TurboFan";
  code.function = text;
  return code;
}

CodeName ParseScriptFunction(std::string_view text) {
  CodeName code;
  // Code that is entered in the middle of a loop.
  if (text.starts_with("o*") || text.starts_with("o+")) text.remove_prefix(1);
  for (const V8Tier& tier : kV8Tiers) {
    if (!ConsumePrefix(text, {&tier.mark, 1})) continue;
    ConsumePrefix(text, "'");  // Code that is specialised for one closure.
    code.tier = tier.name;
    code.category = tier.category;
    code.has_true_lines = tier.has_true_lines;
    break;
  }
  if (code.tier.empty() && text.find(' ') == std::string_view::npos) {
    return ParseWebAssembly(text);
  }
  code.column = ConsumeLastNumber(text);
  code.line = ConsumeLastNumber(text);
  if (code.line == 0) std::swap(code.line, code.column);
  const size_t space = FindSpaceBeforeScript(text);
  if (space != std::string_view::npos) {
    code.file = PathOfScript(text.substr(space + 1));
    text = text.substr(0, space);
  }
  code.function = text.empty() ? "(anonymous)" : text;
  return code;
}

CodeName DescribeBuiltin(std::string name) {
  const auto starts_with = [&](std::string_view prefix) {
    return name.starts_with(prefix);
  };
  const bool interprets =
      starts_with("Interpreter") || name.ends_with("Handler");
  constexpr std::string_view kGlue[] = {"Baseline",
                                        "CEntry",
                                        "JSEntry",
                                        "JSConstruct",
                                        "JSBuiltinsConstruct",
                                        "JSRunMicrotasksEntry"};
  const bool is_glue =
      std::any_of(std::begin(kGlue), std::end(kGlue), starts_with);
  return {.function = std::move(name),
          .kind = FunctionKind::kBuiltin,
          .category = interprets ? Category::kInterpreter : Category::kNative,
          .is_runtime_internal = interprets || is_glue};
}

}  // namespace

std::string PathOfScript(std::string_view script) {
  if (!ConsumePrefix(script, "file://")) return std::string(script);
  std::string path;
  while (!script.empty()) {
    const bool is_escape = script[0] == '%' && script.size() >= 3;
    const auto byte = is_escape ? ParseHex(script.substr(1, 2)) : std::nullopt;
    path += byte ? static_cast<char>(*byte) : script[0];
    script.remove_prefix(byte ? 3 : 1);
  }
  return path;
}

CodeName ParseCodeName(std::string_view name) {
  for (const std::string_view prefix :
       {"JS:", "Script:", "Eval:", "Function:", "LazyCompile:",
        "InterpretedFunction:"}) {
    if (ConsumePrefix(name, prefix)) return ParseScriptFunction(name);
  }
  if (ConsumePrefix(name, "Builtin:"))
    return DescribeBuiltin(std::string(name));
  if (ConsumePrefix(name, "BytecodeHandler:")) {
    // As its symbol has it: "Add.Wide" is "AddWideHandler".
    std::string handler(name);
    std::erase(handler, '.');
    return DescribeBuiltin(handler + "Handler");
  }
  const bool is_builtin =
      name.starts_with("RegExp:") || name.starts_with("Stub:");
  return {.function = std::string(name),
          .kind = is_builtin ? FunctionKind::kBuiltin : FunctionKind::kScript};
}

std::optional<CodeName> ParseV8BuiltinSymbol(std::string_view symbol) {
  if (!ConsumePrefix(symbol, "Builtins_")) return std::nullopt;
  return DescribeBuiltin(std::string(symbol));
}

}  // namespace tickwell
