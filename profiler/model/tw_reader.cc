#include "profiler/model/tw_reader.h"

#include <cstring>
#include <utility>

#include "profiler/model/merge.h"
#include "profiler/model/tw_format.h"
#include "profiler/model/tw_part.h"

namespace tickwell {
namespace {

// Splits a file into parts and chunks.
class TwFileReader {
 public:
  explicit TwFileReader(std::string_view bytes) : bytes_(bytes) {}

  // Where the part or chunk that failed begins.
  size_t offset() const { return offset_; }

  Result<Profile> Read() {
    ProfileMerger merger;
    do {
      const size_t start = offset_;
      TwPart part;
      TW_RETURN_IF_ERROR(ReadPart(part));
      const size_t end = std::exchange(offset_, start);
      TW_RETURN_IF_ERROR(merger.Add(std::move(part).Finish()));
      offset_ = end;
    } while (!Rest().empty());
    return std::move(merger).Finish();
  }

 private:
  std::string_view Rest() const { return bytes_.substr(offset_); }

  Status ReadPart(TwPart& part) {
    if (!LooksLikeTw(Rest())) {
      if (bytes_.empty()) return Fail("the file is empty");
      return Fail("expected the magic number of a .tw file");
    }
    uint32_t version = 0;
    if (Rest().size() >= tw::kPartHeaderBytes) {
      std::memcpy(&version, Rest().data() + tw::kMagic.size(), sizeof(version));
    }
    if (version == tw::kVersion) {
      offset_ += tw::kPartHeaderBytes;
      TW_RETURN_IF_ERROR(ReadChunks(part));
    } else if (!SkipCut(tw::kPartHeaderBytes, part)) {
      return Fail("the format is version {}, and this tickwell reads {}",
                  version, tw::kVersion);
    }
    if (!part.has_ended()) part.Warn(std::string(kUnfinishedWarning));
    return {};
  }

  Status ReadChunks(TwPart& part) {
    while (!Rest().empty() && !Rest().starts_with(tw::kMagic)) {
      tw::ChunkHeader header = {};
      Rest().copy(reinterpret_cast<char*>(&header), sizeof(header));
      if (Rest().size() < sizeof(header) ||
          header.header_checksum != tw::Checksum(header)) {
        // Only whole chunks carry on a part that tw_flush has completed.
        if (part.has_ended() || SkipCut(sizeof(header), part)) break;
        return Fail("damaged: a chunk's header does not match its checksum");
      }
      const size_t length = sizeof(header) + header.payload_bytes;
      const auto payload = Rest().substr(sizeof(header), header.payload_bytes);
      if (Rest().size() < length ||
          header.payload_checksum != tw::Checksum(payload)) {
        if (SkipCut(length, part)) break;
        return Fail("damaged: a chunk of {} bytes does not match its checksum",
                    length);
      }
      TW_RETURN_IF_ERROR(part.ReadChunk(header.type, payload));
      offset_ += length;
    }
    return {};
  }

  // Whether the file ends, or another part begins, within the next `length`
  // bytes. If so, moves there.
  bool SkipCut(size_t length, TwPart& part) {
    size_t kept =
        Rest().substr(0, length + tw::kMagic.size() - 1).find(tw::kMagic, 1);
    if (kept == std::string_view::npos) kept = Rest().size();
    if (kept >= length) return false;
    part.Warn(fmt::format(
        "the file is cut short: the {} bytes at offset {} cannot be used", kept,
        offset_));
    offset_ += kept;
    return true;
  }

  std::string_view bytes_;
  size_t offset_ = 0;
};

}  // namespace

bool LooksLikeTw(std::string_view bytes) {
  return !bytes.empty() &&
         tw::kMagic.starts_with(bytes.substr(0, tw::kMagic.size()));
}

Result<Profile> DecodeTw(std::string_view bytes, std::string_view name) {
  TwFileReader reader(bytes);
  Result<Profile> profile = reader.Read();
  if (profile) return profile;
  return Fail("{}: offset {}: {}", name, reader.offset(),
              profile.error().message);
}

}  // namespace tickwell
