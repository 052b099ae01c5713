#include "profiler/viewer/payload.h"

#include <bit>

#include "profiler/formats/gzip.h"
#include "profiler/viewer/assets.h"

namespace tickwell {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the page reads its columns as little-endian");

// Browsers hold no string of 512 MiB, and no array of 2 GiB.
constexpr size_t kMaxPackedBytes = size_t{350} << 20;
constexpr size_t kMaxUnpackedBytes = size_t{1500} << 20;

// The policy forbids every request, so the page can leak nothing.
constexpr std::string_view kPageTemplate = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>Tickwell</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body>
<p class="empty">Loading. If this stays, JavaScript is off or the file is cut short.</p>
<script type="text/plain" id="payload">{}</script>
<script>{}</script>
</body>
</html>
)";

// Abseil's would bring its logging, which aborts, into a host.
std::string Base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (size_t bit = 0; bit < bytes.size() * 8; bit += 6) {
    const size_t at = bit / 8;
    const unsigned pair =
        static_cast<uint8_t>(bytes[at]) << 8 |
        (at + 1 < bytes.size() ? static_cast<uint8_t>(bytes[at + 1]) : 0);
    text[bit / 6] = kDigits[pair >> (10 - bit % 8) & 63];
  }
  return text;
}

Status CheckPageSize(size_t bytes, size_t limit) {
  if (bytes <= limit) return {};
  return Fail(
      "the page would hold {} MiB of data, and a browser can open {} MiB; "
      "convert a part of the profile to a .tw file first",
      bytes >> 20, limit >> 20);
}

}  // namespace

void Payload::AddSection(std::string_view bytes) {
  const double size = bytes.size();
  sections_.append(reinterpret_cast<const char*>(&size), sizeof(size));
  sections_.append(bytes);
  sections_.append(-bytes.size() % sizeof(double), '\0');
}

Result<std::string> Payload::ToPage() const {
  TW_RETURN_IF_ERROR(CheckPageSize(sections_.size(), kMaxUnpackedBytes));
  const Result<std::string> packed = Gzip(sections_);
  TW_RETURN_IF_ERROR(packed);
  TW_RETURN_IF_ERROR(CheckPageSize(packed->size(), kMaxPackedBytes));
  return fmt::format(kPageTemplate, PageStyle(), Base64(*packed), PageScript());
}

}  // namespace tickwell
