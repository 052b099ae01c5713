#include <memory>

#include "profiler/cli/command.h"
#include "profiler/symbolize/address_listing.h"
#include "profiler/symbolize/symbolizer.h"

namespace tickwell::cli {
namespace {

struct SymbolizeArguments {
  std::string binary;
  std::vector<uint64_t> addresses;
};

Result<int> RunSymbolize(const SymbolizeArguments& arguments) {
  Result<Symbolizer> symbolizer = Symbolizer::Open(arguments.binary);
  TW_RETURN_IF_ERROR(symbolizer);
  TW_RETURN_IF_ERROR(arguments.addresses.empty()
                         ? ListAddressesFromStandardInput(*symbolizer)
                         : ListAddresses(*symbolizer, arguments.addresses));
  const std::string gaps = ExplainGaps(*symbolizer, arguments.binary);
  if (!gaps.empty()) Warn(gaps);
  return 0;
}

Command SymbolizeCommand() {
  const auto arguments = std::make_shared<SymbolizeArguments>();
  const auto add_address = [arguments](const std::string& text) -> Status {
    const Result<uint64_t> address = ParseAddress(text);
    TW_RETURN_IF_ERROR(address);
    arguments->addresses.push_back(*address);
    return {};
  };
  return {
      .name = "symbolize",
      .summary = "Print the function, file and line of addresses in a binary",
      .options = {{.names = "BINARY",
                   .help = "A program or a shared library",
                   .apply = Store(&arguments->binary),
                   .required = true},
                  {.names = "ADDRESS",
                   .help = "Link-time addresses, in hexadecimal; with none, "
                           "they are read from standard input, one to a line",
                   .apply = add_address,
                   .many = true}},
      .run = [arguments] { return RunSymbolize(*arguments); }};
}

const Registration kSymbolizeRegistration(SymbolizeCommand);

}  // namespace
}  // namespace tickwell::cli
