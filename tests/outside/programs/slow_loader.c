/* Runs a command and holds it up at each of its first calls of mmap, so that
 * whoever reads its map meets libraries that are only partly there. */

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** arguments) {
  const pid_t child = count > 1 ? fork() : -1;
  if (child < 0) return 1;
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execvp(arguments[1], arguments + 1);
    return 127;
  }
  int status = 0;
  waitpid(child, &status, 0);
  ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD);
  for (int left = 12; left > 0 && WIFSTOPPED(status);) {
    ptrace(PTRACE_SYSCALL, child, 0, 0);
    waitpid(child, &status, 0);
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
    if (call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mmap) {
      usleep(40000);
      --left;
    }
  }
  ptrace(PTRACE_DETACH, child, 0, 0);
  waitpid(child, &status, 0);
  return status != 0;
}
