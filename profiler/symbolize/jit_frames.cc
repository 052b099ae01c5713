#include "profiler/symbolize/jit_frames.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "profiler/base/files.h"
#include "profiler/symbolize/code_names.h"
#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/text.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
// A process may compile code a while before and after its recording.
constexpr int64_t kClockSlackNs = 10 * kNanosecondsPerSecond;
// Files get their times from a clock that lags by up to a kernel tick.
constexpr int64_t kFileTimeSlackNs = 20'000'000;

bool IsUnnamedCode(const Profile& profile, const Frame& frame) {
  return frame.module == ModuleId::kNone && frame.address != 0 &&
         profile.strings[profile.functions[frame.function].name].starts_with(
             "0x");
}

std::vector<Thread*> ThreadsOf(uint64_t pid, Profile& profile) {
  std::vector<Thread*> threads = AllThreads(profile);
  std::erase_if(threads, [pid](Thread* thread) { return thread->pid != pid; });
  return threads;
}

// Sorted by address.
std::vector<FrameId> UnnamedFrames(const Profile& profile,
                                   std::span<Thread* const> threads) {
  std::vector<FrameId> frames = SampledFrames(profile, threads);
  std::erase_if(frames, [&](FrameId frame) {
    return !IsUnnamedCode(profile, profile.frames[frame]);
  });
  std::sort(frames.begin(), frames.end(), [&](FrameId a, FrameId b) {
    return profile.frames[a].address < profile.frames[b].address;
  });
  return frames;
}

// The format only recommends CLOCK_MONOTONIC, and does not say what was used.
void DropTimesOfOtherClocks(const Recording& recording, JitLog& log) {
  if (!log.has_times || log.code.empty()) return;
  const int64_t start_ns = recording.start_monotonic_ns;
  log.has_times = start_ns != 0 &&
                  log.code.back().time_ns >= start_ns - kClockSlackNs &&
                  log.code.front().time_ns <=
                      start_ns + recording.duration_ns + kClockSlackNs;
  if (!log.has_times && start_ns != 0) {
    log.damage.Note(log.path, "its times are not from CLOCK_MONOTONIC");
  }
}

class JitNamer {
 public:
  JitNamer(const JitLog& log, const std::vector<FrameId>& frames,
           Profile& profile)
      : log_(log), profile_(profile) {
    for (const JitCode& code : log.code) {
      auto frame = std::partition_point(
          frames.begin(), frames.end(),
          [&](FrameId id) { return profile.frames[id].address < code.start; });
      for (; frame != frames.end() &&
             profile.frames[*frame].address - code.start < code.size;
           ++frame) {
        if (!code.name.empty()) Add(code, histories_[Index(*frame)]);
      }
    }
  }

  FrameReplacement Replace(FrameId frame, int64_t time_ns) {
    const auto found = histories_.find(Index(frame));
    if (found == histories_.end()) return {};
    std::vector<Occupant>& history = found->second;
    const auto next = std::partition_point(
        history.begin(), history.end(),
        [time_ns](const Occupant& other) { return other.from_ns <= time_ns; });
    Occupant& occupant = *(next - 1);
    if (!occupant.named) {
      occupant.named = log_.lists_copies
                           ? FindOriginal(*occupant.code, frame)
                           : Name(*occupant.code, profile_.frames[frame]);
    }
    return {
        {&*occupant.named, 1},
        {occupant.from_ns, next == history.end() ? INT64_MAX : next->from_ns}};
  }

  bool had_to_guess() const { return had_to_guess_; }

 private:
  struct Occupant {
    const JitCode* code;
    int64_t from_ns;  // Since the recording's start.
    std::optional<FrameId> named;
  };

  void Add(const JitCode& code, std::vector<Occupant>& history) {
    if (history.empty()) {
      // Code can be running by the time that it is logged.
      history.push_back({&code, INT64_MIN});
    } else if (log_.has_times) {
      history.push_back({&code, std::max<int64_t>(code.time_ns, 0) -
                                    profile_.recording.start_monotonic_ns});
    } else {
      had_to_guess_ |= history[0].code->name != code.name;
      history[0].code = &code;
    }
  }

  FrameId Name(const JitCode& code, Frame frame) {
    CodeName name = ParseCodeName(code.name);
    const std::span<const JitLine> lines =
        std::span(log_.lines).subspan(code.first_line, code.line_count);
    if (name.tier.empty() && name.file.empty() && !lines.empty())
      name.file = lines[0].file;
    if (name.has_true_lines) {
      const JitLine running = LineAt(frame.address - code.start, lines);
      frame.line = running.line;
      // In minified code the line alone says nothing.
      if (running.line == name.line) frame.column = FrameColumn(running.column);
    }
    const StringId file = profile_.strings.Intern(WithoutControls(name.file));
    frame.function = profile_.functions.Intern(
        {.name = profile_.strings.Intern(WithoutControls(name.function)),
         .kind = name.kind,
         .resource = profile_.resources.Intern({.name = file}),
         .file = file,
         .line = name.line,
         .column = name.column});
    frame.category = name.category;
    frame.subcategory = profile_.strings.Intern(name.tier);
    frame.is_runtime_internal |= name.is_runtime_internal;
    frame.address = 0;
    return profile_.frames.Intern(frame);
  }

  // Gives a frame like the recorder's own there, for NameNativeFrames.
  FrameId FindOriginal(const JitCode& copy, FrameId id) {
    const size_t space = copy.name.find(' ');
    const std::optional<uint64_t> start = ParseHex(copy.name.substr(0, space));
    const std::string_view wanted = copy.name.substr(space + 1);
    for (uint32_t row = 0; start && row < profile_.modules.size(); ++row) {
      const ModuleId module{row};
      const std::filesystem::path path =
          profile_.strings[profile_.modules[module].path];
      std::error_code error;
      if (!std::filesystem::equivalent(path, wanted, error)) continue;
      const uint64_t address =
          *start + profile_.frames[id].address - copy.start;
      const std::string file = path.filename();
      return profile_.frames.Intern(
          {.function = profile_.InternNativeFunction(
               fmt::format("{}+{:#x}", file, address), file),
           .category = Category::kNative,
           .module = module,
           .address = address});
    }
    return id;
  }

  // Gives line 0 for one that was inlined from another file.
  static JitLine LineAt(uint64_t offset, std::span<const JitLine> lines) {
    const auto next = std::partition_point(
        lines.begin(), lines.end(),
        [offset](const JitLine& line) { return line.offset <= offset; });
    if (next == lines.begin()) return {};
    const JitLine& line = *(next - 1);
    return line.file == lines[0].file ? line : JitLine();
  }

  const JitLog& log_;
  Profile& profile_;
  // What lay at each frame's address, oldest first.
  Map<uint32_t, std::vector<Occupant>, "JIT code by frame"> histories_;
  bool had_to_guess_ = false;
};

// Anyone can write to /tmp, and process ids are reused.
Status CheckIsFromThisRun(const std::string& path, const struct stat& file,
                          int64_t earliest_unix_ns) {
  if (!S_ISREG(file.st_mode)) return Fail("{}: not a regular file", path);
  // Root's programs may have changed to any user.
  if (file.st_uid != geteuid() && geteuid() != 0) {
    return Fail("{}: belongs to another user", path);
  }
  const int64_t written_ns =
      file.st_mtim.tv_sec * kNanosecondsPerSecond + file.st_mtim.tv_nsec;
  if (written_ns < earliest_unix_ns - kFileTimeSlackNs) {
    return Fail("{}: left by an earlier process with the same id", path);
  }
  return {};
}

using JitReader = JitLog (*)(std::string_view, const std::string&);

JitLog ReadCopies(std::string_view text, const std::string& path) {
  JitLog log = ReadPerfMap(text, path);
  log.lists_copies = true;
  return log;
}

struct JitFile {
  const char* prefix;
  const char* extension;
  JitReader read;
};
constexpr JitFile kJitFiles[] = {{"jit", "dump", ReadJitDump},
                                 {"perf", "map", ReadPerfMap},
                                 {"copies", "map", ReadCopies}};

// Returns whether there was such a file.
bool ApplyFirstFile(const JitFile& kind, const std::vector<JitFolder>& folders,
                    uint64_t pid, Profile& profile) {
  std::string refusal;
  for (const JitFolder& folder : folders) {
    const std::string path = fmt::format(
        "{}/{}-{}.{}", folder.path, kind.prefix, folder.pid, kind.extension);
    const int fd = folder.open
                       ? folder.open(path)
                       : open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno != EINVAL) continue;
    const absl::Cleanup closer = [fd] { close(fd); };
    struct stat file = {};
    fstat(fd, &file);
    const Result<std::string> bytes =
        CheckIsFromThisRun(path, file, folder.earliest_unix_ns).and_then([&] {
          return ReadFile(fmt::format("/proc/self/fd/{}", fd))
              .map_error([&](const Error&) {
                return Error{path + ": cannot be read"};
              });
        });
    if (bytes) {
      ApplyJitLog(kind.read(*bytes, path), pid, profile);
      return true;
    }
    refusal = bytes.error().message + "; not used";
  }
  if (!refusal.empty()) profile.recording.warnings.push_back(refusal);
  return false;
}

}  // namespace

void ApplyJitLog(JitLog log, uint64_t pid, Profile& profile) {
  const std::vector<Thread*> threads = ThreadsOf(pid, profile);
  DropTimesOfOtherClocks(profile.recording, log);
  JitNamer namer(log, UnnamedFrames(profile, threads), profile);
  RewriteStacks(profile, threads, [&](FrameId frame, int64_t time_ns) {
    return namer.Replace(frame, time_ns);
  });
  if (namer.had_to_guess()) {
    log.damage.Note(log.path,
                    "addresses were reused, and it does not say when");
  }
  if (!log.damage.first().empty()) {
    profile.recording.warnings.push_back(
        log.damage.first() + "; some generated code may lack its right name");
  }
}

Profile NameJitFrames(Profile profile,
                      const std::vector<std::string>& folders) {
  const int64_t start_unix_ns = profile.recording.start_unix_ns;
  return NameJitFramesFrom(std::move(profile), [&](uint64_t pid) {
    std::vector<JitFolder> all;
    all.reserve(folders.size());
    for (const std::string& path : folders)
      all.push_back({path, pid, start_unix_ns});
    return all;
  });
}

Profile NameJitFramesFrom(Profile profile, const JitFoldersOf& folders_of) {
  if (UnnamedFrames(profile, AllThreads(profile)).empty()) return profile;
  Set<uint64_t, "processes with JIT frames"> seen;
  bool is_changed = false;
  for (const Thread& thread : profile.threads) {
    const uint64_t pid = thread.pid;
    if (!seen.insert(pid).second) continue;
    const std::vector<Thread*> threads = ThreadsOf(pid, profile);
    for (const JitFile& file : kJitFiles) {
      if (UnnamedFrames(profile, threads).empty()) break;
      is_changed |= ApplyFirstFile(file, folders_of(pid), pid, profile);
    }
  }
  return is_changed ? DropUnusedRows(std::move(profile)) : std::move(profile);
}

}  // namespace tickwell
