#include "profiler/report/text.h"

#include <fmt/format.h>

#include <cmath>

#include "profiler/formats/writing.h"

namespace tickwell {
namespace {

std::string FormatBytes(double bytes) {
  if (std::abs(bytes) < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (std::abs(bytes) < 1024) return fmt::format("{:.2f} {}", bytes, unit);
  }
  return fmt::format("{:.2f} TiB", bytes / 1024);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  for (const unsigned char byte : ValidUtf8(text)) {
    // U+0080 to U+009F are controls too; in UTF-8 they follow a 0xc2.
    const bool ends_control = byte < 0xa0 && printable.ends_with('\xc2');
    if (ends_control) printable.pop_back();
    if (ends_control || byte < ' ' || byte == 0x7f) {
      printable += fmt::format("\\x{:02x}", byte);
    } else {
      printable += static_cast<char>(byte);
    }
  }
  return printable;
}

std::string FormatNanoseconds(double nanoseconds) {
  const double size = std::abs(nanoseconds);
  if (size == 0) return "0";
  if (size >= 1e9) return fmt::format("{:.2f} s", nanoseconds / 1e9);
  if (size >= 1e6) return fmt::format("{:.1f} ms", nanoseconds / 1e6);
  if (size >= 1e3) return fmt::format("{:.1f} us", nanoseconds / 1e3);
  return fmt::format("{:.0f} ns", nanoseconds);
}

std::string FormatWeight(double weight, std::string_view unit) {
  if (unit == "nanoseconds") return FormatNanoseconds(weight);
  if (unit == "bytes") return FormatBytes(weight);
  if (weight == NearestWhole(weight)) return fmt::format("{:.0f}", weight);
  return std::abs(weight) < 1 ? fmt::format("{:.3g}", weight)
                              : fmt::format("{:.2f}", weight);
}

double Percent(double part, double whole) {
  return whole == 0 ? 0 : 100 * part / whole;
}

std::string LibrarySuffix(const Profile& profile, FunctionId function) {
  const Function& row = profile.functions[function];
  const Resource& resource = profile.resources[row.resource];
  const std::string_view library = profile.strings[resource.name];
  const std::string_view name = profile.strings[row.name];
  if (!resource.is_library || name == library ||
      name.starts_with(fmt::format("{}+0x", library))) {
    return "";
  }
  return Printable(fmt::format("  [{}]", library));
}

std::string FunctionLabel(const Profile& profile, FunctionId function) {
  return Printable(profile.DisplayName(function)) +
         LibrarySuffix(profile, function);
}

std::string HeadingLine(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  return fmt::format("{:<10}{}\n", name, Printable(value));
}

std::string DescribeFilters(const Recording& recording) {
  return fmt::format("{}", fmt::join(RecordedFilters(recording), " "));
}

std::string DescribeLeftOut(size_t count) {
  if (count == 0) return "";
  return fmt::format("  ... and {} more; raise --top to see them\n", count);
}

std::string DescribeView(const View& view) {
  const bool is_filtered = view.implementation != Implementation::kCombined;
  if (!is_filtered && view.transforms.empty()) return "";
  std::string text;
  for (const std::string& breadcrumb : view.breadcrumbs) {
    text += (text.empty() ? "" : " > ") + breadcrumb;
  }
  if (is_filtered) {
    text += fmt::format(", {} frames", ImplementationName(view.implementation));
  }
  return text;
}

}  // namespace tickwell
