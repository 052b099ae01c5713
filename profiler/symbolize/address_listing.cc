#include "profiler/symbolize/address_listing.h"

#include <unistd.h>

#include <charconv>

#include "profiler/base/files.h"
#include "profiler/symbolize/text.h"

namespace tickwell {
namespace {

constexpr size_t kReadBytes = 8192;
constexpr size_t kMaxLineBytes = 4096;

void AppendAnswer(Symbolizer& symbolizer, uint64_t address, std::string& out) {
  const std::span<const SourceFrame> frames = symbolizer.Lookup(address);
  for (const SourceFrame& frame : frames) {
    if (!frame.function.empty()) {
      out += frame.function;
    } else {
      out +=
          &frame == &frames.back() ? symbolizer.NameByAddress(address) : "??";
    }
    out += '\n';
    out += frame.file.empty() ? "??" : frame.file;
    out += ':';
    char digits[10];
    out.append(digits, std::to_chars(digits, std::end(digits), frame.line).ptr);
    out += '\n';
  }
  out += '\n';
}

Status WriteAnswers(std::string& out) {
  if (!WriteAll(STDOUT_FILENO, out)) {
    return FailWithErrno("write to", "standard output");
  }
  out.clear();
  return {};
}

class LineAnswerer {
 public:
  explicit LineAnswerer(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  Status Feed(std::string_view bytes) {
    Status answered = AnswerWholeLines(bytes);
    TW_RETURN_IF_ERROR(WriteAnswers(out_));
    return answered;
  }

 private:
  Status AnswerWholeLines(std::string_view bytes) {
    for (const char byte : bytes) {
      const bool ends_crlf = byte == '\n' && previous_byte_ == '\r';
      previous_byte_ = byte;
      if (ends_crlf) continue;
      if (byte == '\n' || byte == '\r') {
        TW_RETURN_IF_ERROR(AnswerLine());
      } else if (line_.size() < kMaxLineBytes) {
        line_ += byte;
      } else {
        return Fail("standard input:{}: the line is longer than {} bytes",
                    line_number_, kMaxLineBytes);
      }
    }
    return {};
  }

  Status AnswerLine() {
    if (const std::string_view text = StripLine(line_); !text.empty()) {
      const Result<uint64_t> address = ParseAddress(text);
      if (!address) {
        return Fail("standard input:{}: {}", line_number_,
                    address.error().message);
      }
      AppendAnswer(symbolizer_, *address, out_);
    }
    line_.clear();
    ++line_number_;
    return {};
  }

  Symbolizer& symbolizer_;
  std::string line_;
  size_t line_number_ = 1;
  char previous_byte_ = 0;
  std::string out_;
};

}  // namespace

Result<uint64_t> ParseAddress(std::string_view text) {
  if (const auto address = ParseHex(StripLine(text))) return *address;
  return Fail("expected a hexadecimal address, found {}", Excerpt(text));
}

Status ListAddresses(Symbolizer& symbolizer,
                     std::span<const uint64_t> addresses) {
  std::string out;
  for (const uint64_t address : addresses) {
    AppendAnswer(symbolizer, address, out);
  }
  return WriteAnswers(out);
}

Status ListAddressesFromStandardInput(Symbolizer& symbolizer) {
  LineAnswerer answerer(symbolizer);
  char bytes[kReadBytes];
  while (const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes)) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return FailWithErrno("read", "standard input");
    TW_RETURN_IF_ERROR(answerer.Feed({bytes, static_cast<size_t>(size)}));
  }
  return answerer.Feed("\n");
}

std::string ExplainGaps(const Symbolizer& symbolizer, const std::string& path) {
  if (!symbolizer.damage().empty()) return symbolizer.damage();
  if (symbolizer.has_debug_info()) return "";
  if (symbolizer.has_symbol_table()) {
    return path + ": no debug information, so no lines; build it with -g";
  }
  return path +
         ": stripped, so only exported functions have names; install its "
         "debug package";
}

}  // namespace tickwell
