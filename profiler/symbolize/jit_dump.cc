#include <algorithm>
#include <utility>

#include "profiler/base/tables.h"
#include "profiler/symbolize/byte_reader.h"
#include "profiler/symbolize/jit_code.h"

namespace tickwell {
namespace {

constexpr uint32_t kDumpMagic = 0x4A695444;
constexpr uint64_t kProcessorClockFlag = 1;

// V8 marks its files in the header's padding. It moves each line's address by
// the size of the ELF header that `perf inject` would put before the code.
constexpr uint32_t kV8Padding = 0xDEADBEEF;
constexpr uint64_t kV8LineShift = 0x40;
constexpr std::string_view kSameFileAsBefore = "\xff";

enum class RecordType : uint32_t { kLoad = 0, kMove = 1, kDebugInfo = 2 };

struct DumpHeader {
  uint32_t magic, version, size, machine, padding, pid;
  uint64_t time, flags;
};
struct RecordHeader {
  RecordType type;
  uint32_t size;
  int64_t time_ns;
};
struct LoadRecord {  // The name and the code follow.
  uint32_t pid, tid;
  uint64_t virtual_address, start, size, index;
};
struct MoveRecord {
  uint32_t pid, tid;
  uint64_t virtual_address, old_start, new_start, size, index;
};
struct DebugRecord {  // The entries follow.
  uint64_t start, count;
};
struct DebugEntry {  // The file's name follows.
  uint64_t address;
  uint32_t line, discriminator;
};

// For most scripts, Node 20's V8 writes not the name but as many bytes of its
// heap, NULs among them. So a name ends at the NUL that the next entry follows.
// Those bytes still tell one file from another.
std::string_view ReadV8FileName(ByteReader& body, uint64_t code_start,
                                bool is_last) {
  constexpr uint64_t kMaxCodeBytes = 64 << 20;
  const std::string_view rest = body.rest();
  size_t end = is_last ? rest.size() - 1 : rest.find('\0');
  while (!is_last && end != std::string_view::npos &&
         ByteReader(rest, end + 1).Read<uint64_t>() - code_start >
             kMaxCodeBytes) {
    end = rest.find('\0', end + 1);
  }
  const std::string_view name = body.Take(end);
  body.Take(1);
  return name.substr(0, name.find_last_not_of('\0') + 1);
}

class DumpReader {
 public:
  DumpReader(JitLog& log, bool is_v8) : log_(log), is_v8_(is_v8) {}

  void ReadRecords(std::string_view bytes, size_t offset) {
    for (ByteReader dump(bytes, offset); !dump.empty();) {
      offset = bytes.size() - dump.rest().size();
      const auto header = dump.Read<RecordHeader>();
      // Space that a writer had set aside, as ours for Node does.
      if (dump.ok() && bytes.find_first_not_of('\0', offset) == bytes.npos)
        return;
      if (dump.ok() && header.size < sizeof header) {
        return log_.damage.Note(log_.path, "the record at byte {} has size {}",
                                offset, header.size);
      }
      ByteReader body(dump.Take(header.size - sizeof header));
      if (!dump.ok()) {
        return log_.damage.Note(
            log_.path, "cut short within the record at byte {}", offset);
      }
      if (header.type == RecordType::kLoad) ReadLoad(body, header.time_ns);
      if (header.type == RecordType::kMove) ReadMove(body, header.time_ns);
      if (header.type == RecordType::kDebugInfo) ReadDebugInfo(body);
      if (!body.ok()) {
        log_.damage.Note(log_.path, "the record at byte {} is damaged", offset);
      }
    }
  }

 private:
  struct LineRows {
    size_t first = 0;
    size_t count = 0;
  };

  void ReadLoad(ByteReader& body, int64_t time_ns) {
    const auto load = body.Read<LoadRecord>();
    const std::string_view name = body.ReadString();
    if (load.start + load.size < load.start) body.SetFailed();
    if (!body.ok()) return;
    const LineRows lines = std::exchange(waiting_lines_[load.start], {});
    rows_by_index_[load.index] = log_.code.size();
    log_.code.push_back(
        {load.start, load.size, time_ns, name, lines.first, lines.count});
  }

  void ReadMove(ByteReader& body, int64_t time_ns) {
    const auto move = body.Read<MoveRecord>();
    const auto loaded = rows_by_index_.find(move.index);
    if (loaded == rows_by_index_.end()) body.SetFailed();
    if (!body.ok()) return;
    JitCode code = log_.code[loaded->second];
    code.start = move.new_start;
    code.time_ns = time_ns;
    log_.code.push_back(code);
  }

  void ReadDebugInfo(ByteReader& body) {
    const auto record = body.Read<DebugRecord>();
    std::vector<JitLine>& lines = log_.lines;
    const size_t first = lines.size();
    const uint64_t base = record.start + (is_v8_ ? kV8LineShift : 0);
    std::string_view file;
    for (uint64_t i = 0; i < record.count; ++i) {
      const auto entry = body.Read<DebugEntry>();
      const std::string_view name =
          is_v8_ ? ReadV8FileName(body, record.start, i + 1 == record.count)
                 : body.ReadString();
      if (!body.ok()) break;
      if (name != kSameFileAsBefore) file = name;
      lines.push_back({entry.address - base, entry.line, file,
                       is_v8_ ? entry.discriminator : 0});
    }
    std::stable_sort(
        lines.begin() + first, lines.end(),
        [](const JitLine& a, const JitLine& b) { return a.offset < b.offset; });
    waiting_lines_[record.start] = {first, lines.size() - first};
  }

  JitLog& log_;
  bool is_v8_;
  // Lines come before the load of their code.
  Map<uint64_t, LineRows, "jitdump lines"> waiting_lines_;
  Map<uint64_t, size_t, "jitdump code"> rows_by_index_;
};

}  // namespace

JitLog ReadJitDump(std::string_view bytes, const std::string& path) {
  JitLog log = {.path = path};
  const auto header = ByteReader(bytes).Read<DumpHeader>();
  if (bytes.size() < sizeof header) {
    log.damage.Note(path, "cut short within its header");
  } else if (header.magic != kDumpMagic || header.size < sizeof header ||
             header.size > bytes.size()) {
    log.damage.Note(path, "not a little-endian jitdump file");
  } else if (header.version != 1 && header.version != 2) {
    log.damage.Note(path, "unknown jitdump version {}", header.version);
  }
  if (!log.damage.first().empty()) return log;

  DumpReader(log, header.padding == kV8Padding).ReadRecords(bytes, header.size);
  log.has_times = (header.flags & kProcessorClockFlag) == 0;
  if (!log.has_times) {
    log.damage.Note(path, "its times are from the processor's clock");
  }
  const auto is_older = [](const JitCode& a, const JitCode& b) {
    return a.time_ns < b.time_ns;
  };
  if (!std::is_sorted(log.code.begin(), log.code.end(), is_older)) {
    log.damage.Note(path, "its times are out of order");
    std::stable_sort(log.code.begin(), log.code.end(), is_older);
  }
  return log;
}

}  // namespace tickwell
