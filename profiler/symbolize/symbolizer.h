// Symbolizer names the addresses of one ELF binary: function, file, line and
// inlined frames. It reads symbol tables and DWARF, in the binary or in its
// separate debug file, and only as much of them as the lookups need.
//
// Threads: none. It allocates and maps untrusted files, so it runs in the
// `tickwell` process and never in a host.
// Damage: a lookup gives what can be read, and damage() gives the cause.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

// Its strings live as long as the Symbolizer. What is unknown is empty or 0.
struct SourceFrame {
  std::string_view function;  // Demangled.
  // What was running: the instruction itself in the innermost frame, and the
  // inlined call in each of the others.
  std::string_view file;
  uint32_t line = 0;
  // Where the function is defined.
  std::string_view definition_file;
  uint32_t definition_line = 0;
};

struct SymbolizerOptions {
  // Lower-case hexadecimal. If given, a binary with another one is refused.
  std::string build_id;
  // Finds an address's compilation unit as it does when the sorted index cannot
  // be allocated. The answers are the same.
  bool force_linear_scan = false;
  // Holds separate debug files, under .build-id/ or under the binary's folder.
  std::string debug_folder = "/usr/lib/debug";
  // If not negative, the binary is read from this, and its path only names it.
  int open_fd = -1;
};

class Symbolizer {
 public:
  // The path "[vdso]" is the running kernel's vDSO. Fails if the binary is
  // missing, has changed or is not ELF.
  static Result<Symbolizer> Open(const std::string& path,
                                 const SymbolizerOptions& options = {});

  Symbolizer(Symbolizer&&) noexcept;
  Symbolizer& operator=(Symbolizer&&) noexcept;
  ~Symbolizer();

  // `address` is a link-time address; for a caller's frame, pass the return
  // address minus 1. Lists the innermost inlined frame first and the real
  // function last, so there is always at least one. Valid until the next call.
  std::span<const SourceFrame> Lookup(uint64_t address);

  // What to call a function that Lookup could not name: "library+0xSTART", with
  // its start from .eh_frame, or "0xADDRESS" outside the binary's code.
  std::string NameByAddress(uint64_t address) const;

  // The first fault met so far, as "file: cause". Empty if there was none.
  const std::string& damage() const;
  // Whether there is a full symbol table, and not only the exported symbols.
  bool has_symbol_table() const;
  bool has_debug_info() const;

 private:
  class Reader;
  explicit Symbolizer(std::unique_ptr<Reader> reader);

  std::unique_ptr<Reader> reader_;
};

}  // namespace tickwell
