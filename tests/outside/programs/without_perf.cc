// Runs a command as a container would, with perf_event_open refused.

#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/seccomp.h"

int main(int, char** arguments) {
  if (tickwell::testing::DenySystemCall(SYS_perf_event_open))
    execvp(arguments[1], arguments + 1);
  return 127;
}
