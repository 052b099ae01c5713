// GroupWitness tells a signal that was sent to our process group, which the
// command has got too, from one that was sent to us alone. Nothing in a signal
// says which it was, so an idle child stays in the group to be asked.

#pragma once

#include <sys/types.h>

#include "profiler/process/descriptor.h"

namespace tickwell {

class GroupWitness {
 public:
  // The calling process must have one thread. The child ends when we do.
  GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;
  ~GroupWitness();

  // For a signal that we have just taken. False if there is no answer.
  bool AlsoGot(int signal);
  // Drops the signals that it has got so far.
  void Forget() { AlsoGot(0); }

 private:
  Descriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace tickwell
