// Child runs a command as if the user had run it directly.
//
// It inherits streams, descriptors and signal settings, and gets each signal
// that is sent to us or to our group once. Those stay blocked afterwards, so
// that a second Ctrl-C cannot lose the profile.

#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profiler/launch/executable.h"
#include "profiler/launch/group_witness.h"

namespace tickwell {

class Child {
 public:
  // Before anything is opened that the witness must not inherit.
  Child();

  // `prepare` runs in the child, before exec.
  tl::expected<pid_t, NotRunnable> Start(const std::string& path,
                                         const std::vector<std::string>& words,
                                         const std::function<void()>& prepare);

  // Readable when TakeSignals has work.
  int signals() const { return signals_.get(); }
  struct Listener {
    // Returns true to keep a signal from the command.
    std::function<bool(int signal)> takes;
    // Told of each child of ours that has ended, while its clock can be read.
    std::function<void(pid_t)> on_end;
  };
  void TakeSignals(const Listener& listener);

  // Once it has ended: its exit code, or 128 + N if signal N ended it.
  std::optional<int> exit_code() const;
  // Whether a SIGINT that we got too has ended it.
  bool was_interrupted() const;

 private:
  void Forward(const signalfd_siginfo& info);
  void Reap(const Listener& listener);

  sigset_t inherited_mask_ = {};
  sighandler_t inherited_child_action_ = nullptr;
  Descriptor signals_;
  std::optional<GroupWitness> witness_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  bool got_interrupt_ = false;
};

}  // namespace tickwell
