#include "profiler/formats/gzip.h"

#define ZLIB_CONST
#include <absl/cleanup/cleanup.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "profiler/base/files.h"

namespace tickwell {
namespace {

constexpr int kGzipWindowBits = MAX_WBITS + 16;
constexpr size_t kStepBytes = size_t{256} << 10;

// Real profiles pack by less than 100 to 1; runs of one byte by 1,000.
constexpr size_t kMaxRatio = 400;
constexpr size_t kAnyRatioBytes = size_t{128} << 20;

// Runs `step` once on what is left of `input`, and moves both ends on.
template <typename Step>
int Pump(z_stream& stream, std::string_view& input, std::vector<char>& buffer,
         std::string& output, Step step) {
  const size_t offered = std::min(input.size(), kStepBytes);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = buffer.size();
  const int status = step(offered == input.size());
  input.remove_prefix(offered - stream.avail_in);
  output.append(buffer.data(), buffer.size() - stream.avail_out);
  return status;
}

// The last member's size modulo 4 GiB; nonsense if the file is cut.
size_t StatedSize(std::string_view packed) {
  uint32_t size = 0;
  if (packed.size() < sizeof(size)) return 0;
  std::memcpy(&size, packed.end() - sizeof(size), sizeof(size));
  return size;
}

}  // namespace

bool IsGzipped(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

Result<std::string> Gzip(std::string_view bytes) {
  // On profiles, higher levels take several times as long to save a tenth.
  constexpr int kLevel = 3;
  constexpr int kMemoryLevel = 8;
  z_stream stream = {};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, kGzipWindowBits, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return Fail("out of memory");
  }
  const absl::Cleanup end = [&] { deflateEnd(&stream); };
  const auto step = [&](bool is_last) {
    return deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH);
  };
  std::vector<char> buffer(kStepBytes);
  std::string packed;
  int status = Z_OK;
  while (status == Z_OK) status = Pump(stream, bytes, buffer, packed, step);
  if (status != Z_STREAM_END) return Fail("gzip failed: {}", zError(status));
  return packed;
}

Result<std::string> Gunzip(std::string_view packed) {
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK) {
    return Fail("out of memory");
  }
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  const auto step = [&](bool) { return inflate(&stream, Z_NO_FLUSH); };

  std::string bytes;
  // The spare room is for the JSON parser, which reads past the end.
  bytes.reserve(std::min(StatedSize(packed), packed.size() * 100) + 4096);
  std::vector<char> buffer(kStepBytes);
  for (std::string_view rest = packed;;) {
    const int status = Pump(stream, rest, buffer, bytes, step);
    const size_t offset = packed.size() - rest.size();
    if (bytes.size() > kMaxInputBytes) {
      return Fail("unpacks to more than the limit of {} bytes", kMaxInputBytes);
    }
    if (bytes.size() > std::max(kAnyRatioBytes, offset * kMaxRatio)) {
      return Fail("unpacks to more than the limit of {} times its size",
                  kMaxRatio);
    }
    if (status == Z_STREAM_END) {
      // Tapes and some downloads pad with zeros.
      if (rest.find_first_not_of('\0') == std::string_view::npos) return bytes;
      inflateReset(&stream);
    } else if (status == Z_MEM_ERROR) {
      return Fail("out of memory");
    } else if (status == Z_BUF_ERROR) {
      return Fail("offset {}: the gzip data is cut short", offset);
    } else if (status != Z_OK) {
      return Fail("offset {}: damaged gzip data: {}", offset,
                  stream.msg != nullptr ? stream.msg : zError(status));
    }
  }
}

}  // namespace tickwell
