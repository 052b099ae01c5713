#include "runtime/node/dump_file.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tickwell::node {
namespace {

// A record starts with its type and size, and the file with a magic number, a
// version and its header's size.
constexpr size_t kPrefixBytes = 12;
constexpr uint32_t kFileMagic = 0x4A695444;
constexpr size_t kFileHeaderSizeOffset = 8;
constexpr size_t kSizeOffset = 4;

// A load record has fixed fields, a name, and then the machine code.
constexpr uint32_t kLoadType = 0;
constexpr size_t kCodeSizeOffset = 40;
constexpr size_t kLoadFieldBytes = 56;

uint32_t NumberAt(std::string_view record, size_t offset) {
  uint32_t number = 0;
  std::memcpy(&number, record.data() + offset, sizeof(number));
  return number;
}

size_t SizeOf(std::string_view record) {
  const bool is_file_header = NumberAt(record, 0) == kFileMagic;
  return NumberAt(record, is_file_header ? kFileHeaderSizeOffset : kSizeOffset);
}

}  // namespace

void DumpFile::Write(std::string_view bytes) {
  while (!bytes.empty() && !has_failed_) {
    if (bytes_to_skip_ != 0) {
      const size_t skipped = std::min(bytes_to_skip_, bytes.size());
      bytes_to_skip_ -= skipped;
      bytes.remove_prefix(skipped);
      continue;
    }
    const std::string_view part =
        bytes.substr(0, BytesWanted() - record_.size());
    bytes.remove_prefix(part.size());
    has_failed_ = true;  // The stream's place is lost if this throws.
    record_ += part;
    has_failed_ = false;
    EndRecordIfWhole();
  }
}

// As far as the bytes so far can tell.
size_t DumpFile::BytesWanted() const {
  if (record_.size() < kPrefixBytes) return kPrefixBytes;
  const size_t size = std::max(SizeOf(record_), kPrefixBytes);
  if (NumberAt(record_, 0) != kLoadType || size < kLoadFieldBytes) return size;
  if (record_.size() < kLoadFieldBytes) return kLoadFieldBytes;
  return size - std::min<size_t>(NumberAt(record_, kCodeSizeOffset),
                                 size - kLoadFieldBytes);
}

void DumpFile::EndRecordIfWhole() {
  if (record_.size() < BytesWanted()) return;
  if (SizeOf(record_) > record_.size()) {
    bytes_to_skip_ = SizeOf(record_) - record_.size();
    const uint32_t size = record_.size();
    std::memcpy(&record_[kSizeOffset], &size, sizeof(size));
  }
  hooks_.log_code(preload::CodeLog::kJitDump, record_.data(), record_.size());
  record_.clear();
}

}  // namespace tickwell::node
