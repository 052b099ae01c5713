// AddressNamer names the addresses of one binary.
//
// Damage: a lookup gives what can be read, and damage() gives the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tickwell {

// Its strings live as long as the namer. What is unknown is empty or 0.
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

class AddressNamer {
 public:
  virtual ~AddressNamer() = default;

  // `address` is a link-time address; for a caller's frame, pass the return
  // address minus 1. Lists the innermost inlined frame first and the real
  // function last, so there is always at least one. Valid until the next call.
  virtual std::span<const SourceFrame> Lookup(uint64_t address) = 0;

  // The start of the function that holds `address`, by .eh_frame, if known.
  virtual std::optional<uint64_t> FunctionStart(uint64_t address) const = 0;

  // The first fault met so far, as "file: cause". Empty if there was none.
  virtual const std::string& damage() const = 0;

  // Whether there is a full symbol table, and not only the exported symbols.
  virtual bool has_symbol_table() const = 0;
};

}  // namespace tickwell
