#include "profiler/launch/destination.h"

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <thread>

#include "profiler/base/files.h"
#include "profiler/model/merge.h"
#include "profiler/model/tw_reader.h"
#include "profiler/record/output/window_files.h"

namespace tickwell {
namespace {

// Merges profiles, and says which could not be.
class Gathering {
 public:
  void Add(Result<Profile> part) {
    const Status added = std::move(part).and_then(
        [&](Profile profile) { return merger_.Add(std::move(profile)); });
    if (!added)
      warnings_.push_back("a process is left out: " + added.error().message);
  }

  Profile Finish(Ending ending, const NameSources& names) && {
    const Recording whole = ending.base.recording;
    Add(std::move(ending.base));
    Profile profile = std::move(merger_).Finish();
    Recording& recording = profile.recording;
    recording.duration_ns = whole.duration_ns;
    recording.warnings.insert(recording.warnings.end(), warnings_.begin(),
                              warnings_.end());
    ApplyAccount(ending.account, recording);
    return names.Name(std::move(profile));
  }

 private:
  ProfileMerger merger_;
  std::vector<std::string> warnings_;
};

// Samples go to disk as they come, so memory does not grow with time. Those of
// the command's own process go to the output itself, which is thus of use even
// if `tickwell` is killed.
class OneFile final : public Destination {
 public:
  OneFile(const RecordOptions& options, PartsFolder& parts,
          const NameSources& names)
      : options_(options), parts_(parts), names_(names) {
    std::error_code error;
    const bool is_stream = options.output == "-" ||
                           std::filesystem::is_other(options.output, error) ||
                           options.output.starts_with("/dev/");
    commands_path_ =
        is_stream ? PathOf("command")
                  : std::filesystem::absolute(options.output, error).native();
  }

  bool writes_live() const override { return true; }

  void Flush(HostProcess& host, bool is_command, bool complete) override {
    Write(host, is_command, *host.session(), complete, /*is_last=*/false);
  }

  void Add(HostProcess& host, bool is_command,
           std::unique_ptr<Session> session) override {
    Write(host, is_command, *session, /*complete=*/true, /*is_last=*/true);
    if (!host.file) return;
    host.file->Close();
    if (const Status written = host.file->status(); !written) {
      warnings_.push_back("samples are missing: " + written.error().message);
    }
  }

  void End(Ending ending) override { ending_ = std::move(ending); }

  Status Finish() override {
    options_.on_command_end();
    Gathering gathering;
    for (const std::string& path : paths_) {
      gathering.Add(ReadFile(path).and_then(
          [&](const std::string& bytes) { return DecodeTw(bytes, path); }));
    }
    std::vector<std::string>& warnings = ending_.base.recording.warnings;
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
    const Status written =
        options_.save(std::move(gathering).Finish(std::move(ending_), names_),
                      options_.output);
    if (written) return {};
    parts_.Keep();
    return Fail("{}; the unmerged recording is in {} and {}",
                written.error().message, commands_path_, parts_.private_path());
  }

 private:
  std::string PathOf(const auto& name) const {
    return fmt::format("{}/{}.tw", parts_.private_path(), name);
  }

  void Write(HostProcess& host, bool is_command, Session& session,
             bool complete, bool is_last) {
    if (!host.file) {
      if (!is_command && session.is_empty()) return;
      // Short processes share a file, since each writes its part in one go.
      Open(host, is_command ? commands_path_
                 : is_last  ? PathOf("short")
                            : PathOf(paths_.size()));
    }
    host.file->Write(session.TakeUpdate(), complete);
  }

  void Open(HostProcess& host, const std::string& path) {
    if (std::ranges::count(paths_, path) == 0) {
      paths_.insert(path == commands_path_ ? paths_.begin() : paths_.end(),
                    path);
      [[maybe_unused]] const int emptied = truncate(path.c_str(), 0);
    }
    host.file = LiveFile::Later(path);
  }

  const RecordOptions& options_;
  PartsFolder& parts_;
  const NameSources& names_;
  std::string commands_path_;
  std::vector<std::string> paths_;
  std::vector<std::string> warnings_;
  Ending ending_;
};

// Naming and encoding a window takes long, so it has a thread of its own. A
// window that cannot be written is lost, and the command runs on.
class Windows final : public Destination {
 public:
  Windows(const RecordOptions& options, std::optional<WindowFiles> files,
          const NameSources& names)
      : options_(options), files_(std::move(files)), names_(names) {}
  ~Windows() override { Join(); }

  bool writes_live() const override { return false; }
  void Flush(HostProcess&, bool, bool) override {}

  void Add(HostProcess&, bool, std::unique_ptr<Session> session) override {
    if (!session->is_empty()) Queue(std::move(*session).Finish());
  }

  bool is_behind() const override { return unwritten_ >= kMostUnwritten; }

  void End(Ending ending) override {
    ++unwritten_;
    Queue(std::move(ending));
  }

  Status Finish() override {
    Join();
    if (lost_ == 0) return {};
    return Fail("{} of the windows could not be written", lost_);
  }

 private:
  static constexpr int kMostUnwritten = 3;
  // Nothing ends the thread.
  using Job = std::variant<std::monostate, Profile, Ending>;

  void Queue(Job job) {
    if (!writer_.joinable()) writer_ = std::thread([this] { Work(); });
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    has_job_.notify_one();
  }

  void Join() {
    if (!writer_.joinable()) return;
    Queue({});
    writer_.join();
  }

  void Work() {
    for (Gathering window;;) {
      std::unique_lock lock(mutex_);
      has_job_.wait(lock, [this] { return !jobs_.empty(); });
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      if (std::holds_alternative<std::monostate>(job)) return;
      Ending* ending = std::get_if<Ending>(&job);
      try {
        if (ending == nullptr) {
          window.Add(std::move(std::get<Profile>(job)));
        } else {
          Save(std::exchange(window, {}).Finish(std::move(*ending), names_));
        }
      } catch (const std::bad_alloc&) {
        window = {};
        Lose("out of memory");
      }
      if (ending != nullptr) --unwritten_;
    }
  }

  void Save(Profile window) {
    if (!files_) return options_.on_window(std::move(window));
    const std::string path = files_->PathFor(window.recording.start_unix_ns);
    const Status written = options_.save(std::move(window), path);
    written ? files_->Add(path) : Lose(written.error().message);
  }

  void Lose(std::string_view cause) {
    if (lost_++ == 0) options_.warn(cause);
  }

  const RecordOptions& options_;
  std::optional<WindowFiles> files_;
  const NameSources& names_;
  size_t lost_ = 0;
  std::atomic<int> unwritten_ = 0;
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::deque<Job> jobs_;
  std::thread writer_;
};

}  // namespace

Result<std::unique_ptr<Destination>> Destination::Create(
    const RecordOptions& options, PartsFolder& parts,
    const NameSources& names) {
  if (!options.has_windows()) {
    TW_RETURN_IF_ERROR(CheckWritable(options.output));
    return std::make_unique<OneFile>(options, parts, names);
  }
  if (options.on_window)
    return std::make_unique<Windows>(options, std::nullopt, names);
  Result<WindowFiles> files = WindowFiles::Create(options.output, options.keep);
  TW_RETURN_IF_ERROR(files);
  return std::make_unique<Windows>(options, std::move(*files), names);
}

}  // namespace tickwell
