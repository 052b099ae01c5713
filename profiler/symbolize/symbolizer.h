// Symbolizer names the addresses of one ELF binary: function, file, line and
// inlined frames. It reads symbol tables and DWARF, in the binary or in its
// separate debug file, and only as much of them as the lookups need.
//
// Threads: none. It allocates and maps untrusted files, so it runs in the
// `tickwell` process and never in a host.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "profiler/base/result.h"
#include "profiler/symbolize/address_namer.h"

namespace tickwell {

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

class Symbolizer final : public AddressNamer {
 public:
  // The path "[vdso]" is the running kernel's vDSO. Fails if the binary is
  // missing, has changed or is not ELF.
  static Result<Symbolizer> Open(const std::string& path,
                                 const SymbolizerOptions& options = {});

  Symbolizer(Symbolizer&&) noexcept;
  Symbolizer& operator=(Symbolizer&&) noexcept;
  ~Symbolizer() override;

  std::span<const SourceFrame> Lookup(uint64_t address) override;
  std::optional<uint64_t> FunctionStart(uint64_t address) const override;
  const std::string& damage() const override;
  bool has_symbol_table() const override;

  // What to call a function that Lookup could not name: "library+0xSTART", with
  // its start from .eh_frame, or "0xADDRESS" outside the binary's code.
  std::string NameByAddress(uint64_t address) const;

  bool has_debug_info() const;

 private:
  class Reader;
  explicit Symbolizer(std::unique_ptr<Reader> reader);

  std::unique_ptr<Reader> reader_;
};

}  // namespace tickwell
