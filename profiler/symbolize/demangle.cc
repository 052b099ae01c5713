#include "profiler/symbolize/demangle.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares one that clashes.
#include <libiberty/demangle.h>

#include "profiler/symbolize/plain_symbol.h"

namespace tickwell {
namespace {

// libiberty's own limit for C++ is 1,024 bytes, which templates often pass. It
// needs a few hundred bytes of stack for each byte of the symbol.
constexpr size_t kMaxMangledBytes = 8192;

void AppendDemangled(const char* text, size_t size, void* name) {
  static_cast<std::string*>(name)->append(text, size);
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  symbol = PlainSymbol(symbol);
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
