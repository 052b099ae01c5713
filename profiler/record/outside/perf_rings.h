// PerfRings has the kernel sample threads of other processes, into one ring for
// each processor.
//
// A reader that waits on its processor preempts the sampled thread as it wakes,
// and so finds that thread's memory as it was at the sample. No signal is sent,
// so no system call is cut short. A second ring logs context switches, which
// tell whether the thread really stood still.
//
// Threads: one reader for each ring. Any may call the rest.
#pragma once

#include <linux/perf_event.h>
#include <ucontext.h>

#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "profiler/base/result.h"
#include "profiler/process/descriptor.h"

namespace tickwell {

struct PerfSample {
  pid_t pid = 0;
  pid_t tid = 0;
  int64_t time_ns = 0;
  uint64_t event_id = 0;
  bool is_in_kernel = false;
  bool has_registers = false;
  ucontext_t context;
  std::span<const std::byte> stack;  // From the stack pointer up.
};

class PerfRings {
 public:
  static Result<std::unique_ptr<PerfRings>> Open(int64_t period_ns);

  size_t size() const { return rings_.size(); }
  int processor(size_t ring) const { return rings_[ring].processor; }
  int descriptor(size_t ring) const { return rings_[ring].samples.fd.get(); }
  // Otherwise time in the kernel yields no samples.
  bool sees_kernel() const { return sees_kernel_; }

  enum class Heirs { kNone, kThreads, kAll };
  // Adds the thread's events to `events`, which keep it sampled. A `tid` of 0
  // stands for the programs that the calling thread's children will exec.
  // Returns false with errno set.
  bool Watch(pid_t tid, Heirs heirs, std::vector<Descriptor>& events) const;

  struct Listener {
    absl::FunctionRef<void(const PerfSample&)> on_sample;
    absl::FunctionRef<void(pid_t)> on_new_module;
    absl::FunctionRef<void(uint64_t samples)> on_loss;
  };
  void Read(size_t ring, const Listener& listener);

  // How long after that sample the thread left its processor. Nothing unless it
  // has, and has not run since.
  std::optional<int64_t> LeftAfterNs(const PerfSample& sample) const;

 private:
  struct Buffer {
    Descriptor fd;
    Mapping<perf_event_mmap_page> page;
  };
  struct ProcessorRings {
    int processor;
    Buffer samples;
    Buffer switches;
    std::vector<std::byte> record;
  };

  // Returns false with errno set.
  bool MapAll(size_t sample_bytes);

  int64_t period_ns_ = 0;
  bool sees_kernel_ = false;
  std::vector<ProcessorRings> rings_;
};

}  // namespace tickwell
