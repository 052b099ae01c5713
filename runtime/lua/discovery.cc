#include "runtime/lua/discovery.h"

#include <set>
#include <span>

#include "runtime/lua/releases.h"

namespace tickwell::lua {
namespace {

using adapter::Binary;
using adapter::NativeFunction;
using adapter::OtherProcess;

// A linker keeps Lua's objects together, within this.
constexpr size_t kMostCodeBytes = 384 << 10;

std::string IdentOf(OtherProcess& process, const Binary& binary) {
  const Range ident = process.FindSymbol(binary, "lua_ident");
  if (ident.start != 0) return process.Copy(ident);
  if (!binary.is_program) return "";
  const std::string modern =
      process.FindConstant(binary, "$LuaVersion: Lua ", 40);
  return !modern.empty() ? modern
                         : process.FindConstant(binary, "$Lua: Lua ", 40);
}

template <typename Word>
std::vector<Word> WordsOf(OtherProcess& process, Range segment) {
  const std::string bytes =
      process.Copy({segment.start & -sizeof(Word), segment.end});
  std::vector<Word> words(bytes.size() / sizeof(Word));
  bytes.copy(reinterpret_cast<char*>(words.data()),
             words.size() * sizeof(Word));
  return words;
}

Range CodeAround(std::span<const NativeFunction> functions, Address address) {
  if (functions.empty() || address < functions.front().code.start ||
      address >= functions.back().code.end)
    return {};
  const auto found = std::ranges::partition_point(
      functions,
      [&](const auto& function) { return function.code.end <= address; });
  return found != functions.end() && found->code.Contains(address) ? found->code
                                                                   : Range();
}

// From 5.4 the loop has a table with a label for each opcode. The standard
// libraries' tables follow that, and show where Lua's code ends.
bool FindLabels(std::span<const Address> words,
                std::span<const NativeFunction> functions, Interpreter& found) {
  constexpr ptrdiff_t kWordsOfTables = 512;
  for (auto word = words.begin(), end = word; word != words.end(); word = end) {
    const Range loop = CodeAround(functions, *word);
    for (end = word + 1; end != words.end() && loop.Contains(*end);) ++end;
    if (end - word != found.dialect->opcode_count) continue;
    found.code = found.execute = loop;
    for (const Address later :
         std::span(end, std::min(kWordsOfTables, words.end() - end))) {
      if (later - loop.end < kMostCodeBytes / 2)
        found.code.end = std::max(found.code.end, later + 1);
    }
    return true;
  }
  return false;
}

// Earlier it has a switch, whose table holds distances from its own start. No
// other switch of Lua's has so many different cases. One of its host's may, so
// the nearest to `anchor` counts.
bool FindSwitch(std::span<const int32_t> words, Address start, Address anchor,
                std::span<const NativeFunction> functions, Interpreter& found) {
  const size_t cases = found.dialect->opcode_count - 1;
  const auto distance = [anchor](Range code) {
    return std::max(code.start, anchor) - std::min(code.start, anchor);
  };
  for (size_t first = 0; first + cases <= words.size(); ++first) {
    const Address table = start + first * sizeof(int32_t);
    const Range loop = CodeAround(functions, table + words[first]);
    const auto distances = words.subspan(first, cases);
    if (std::ranges::all_of(
            distances,
            [&](int32_t each) { return loop.Contains(table + each); }) &&
        std::set(distances.begin(), distances.end()).size() + 3 >= cases &&
        (found.execute.start == 0 || distance(loop) < distance(found.execute)))
      found.code = found.execute = loop;
  }
  return found.execute.start != 0;
}

// The bytecode loop has no symbol.
bool FindLoop(OtherProcess& process, const Binary& binary, Interpreter& found) {
  constexpr size_t kLeastLoopBytes = 3000;
  auto functions = process.FunctionsOf(binary, kLeastLoopBytes);
  const Address first = process.FindSymbol(binary, "lua_checkstack").start;
  if (first != 0) {
    std::erase_if(functions, [&](const NativeFunction& function) {
      return function.code.start + kMostCodeBytes - first > 2 * kMostCodeBytes;
    });
  }
  for (const auto& segments : {binary.variables, binary.constants}) {
    for (const Range segment : segments) {
      if (found.dialect->is_old()
              ? FindSwitch(WordsOf<int32_t>(process, segment),
                           segment.start & -sizeof(int32_t), first, functions,
                           found)
              : FindLabels(WordsOf<Address>(process, segment), functions,
                           found))
        return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Interpreter> DiscoverInterpreter(OtherProcess& process,
                                               const Binary& binary) {
  const std::string ident = IdentOf(process, binary);
  if (ident.empty()) return std::nullopt;
  const std::string release = ReleaseIn(ident);
  Interpreter found = {.dialect = DialectOfRelease(release)};
  if (found.dialect == nullptr)
    return Interpreter{.problem = UnknownRelease(release)};
  if (!FindLoop(process, binary, found)) {
    return Interpreter{.problem =
                           "cannot find the bytecode loop of this build of " +
                           release + ", so its functions cannot be shown"};
  }
  if (IsNameOfLuaAlone(binary.name)) {
    found.code = binary.image;
    return found;
  }
  for (const char* name : {"lua_checkstack", "lua_pcall", "lua_call",
                           "luaL_newstate", "luaopen_base", "luaopen_coroutine",
                           "luaopen_math", "luaopen_string", "luaopen_table"}) {
    const Range function = process.FindSymbol(binary, name);
    const Range wider = {std::min(found.code.start, function.start),
                         std::max(found.code.end, function.end)};
    if (function.start != 0 && wider.end - wider.start <= kMostCodeBytes)
      found.code = wider;
  }
  return found;
}

}  // namespace tickwell::lua
