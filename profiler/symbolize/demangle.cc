#include "profiler/symbolize/demangle.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares one that clashes.
#include <libiberty/demangle.h>

namespace tickwell {
namespace {

// libiberty's own limit for C++ is 1,024 bytes, which templates often pass. It
// needs a few hundred bytes of stack for each byte of the symbol.
constexpr size_t kMaxMangledBytes = 8192;

std::string_view WithoutCloneSuffixes(std::string_view symbol) {
  for (const std::string_view suffix :
       {".cold", ".constprop.", ".isra.", ".lto_priv.", ".localalias", ".llvm.",
        ".__uniq."}) {
    const size_t at = symbol.find(suffix);
    if (at == std::string_view::npos || at == 0) continue;
    // Other languages have dots within their names: Go's "main.coldStart".
    const size_t end = at + suffix.size();
    const bool is_whole_word =
        end == symbol.size() ||
        std::string_view(".0123456789").find(symbol[end]) !=
            std::string_view::npos;
    if (is_whole_word) symbol = symbol.substr(0, at);
  }
  return symbol;
}

void AppendDemangled(const char* text, size_t size, void* name) {
  static_cast<std::string*>(name)->append(text, size);
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  if (symbol.find('.') != std::string_view::npos) {
    symbol = WithoutCloneSuffixes(symbol);
  }
  std::string mangled(symbol);
  const bool is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
  if (!is_mangled || symbol.size() > kMaxMangledBytes) return mangled;

  // Rust comes first, because its legacy symbols are valid C++ ones.
  std::string name;
  if (rust_demangle_callback(mangled.c_str(), 0, AppendDemangled, &name)) {
    return name;
  }
  name.clear();
  constexpr int kOptions = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  if (cplus_demangle_v3_callback(mangled.c_str(), kOptions, AppendDemangled,
                                 &name)) {
    return name;
  }
  return mangled;
}

}  // namespace tickwell
