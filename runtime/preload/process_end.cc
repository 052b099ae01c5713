// Tells the library of the ways out of a program that skip exit().

#include <alloca.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>

#include "runtime/preload/call_filters.h"
#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

namespace {

using tickwell::preload::HostState;

void Announce(HostState state) {
  if (const auto* hooks = tickwell::preload::TheHooks()) hooks->announce(state);
}

template <typename Exec>
int Execute(char* const environment[], Exec exec) {
  tickwell::preload::PassOnMuting(environment);
  Announce(HostState::kInExec);
  const int result = exec();
  Announce(HostState::kSampled);
  return result;
}

[[gnu::constructor]] void FindHiddenFunctions() {
  if (dlsym == nullptr) return;
  TW_NEXT(_exit);
  TW_NEXT(execve);
  TW_NEXT(execvpe);
  TW_NEXT(fexecve);
  // Not execveat, which musl lacks: a failed search would show in dlerror.
}

// For the forms of exec that take their arguments as a null-terminated list.
int ExecList(decltype(execve) exec, const char* file, const char* first,
             va_list rest, bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char* word = first; word; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** argv = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  argv[0] = const_cast<char*>(first);
  for (size_t i = 1; i <= count; ++i) argv[i] = va_arg(rest, char*);
  return exec(file, argv, has_environment ? va_arg(rest, char**) : environ);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void _exit(int status) {
  Announce(HostState::kExiting);
  TW_NEXT(_exit)(status);
  __builtin_unreachable();
}

void _Exit(int status) noexcept { _exit(status); }

int execve(const char* path, char* const argv[], char* const envp[]) noexcept {
  return Execute(envp, [=] { return TW_NEXT(execve)(path, argv, envp); });
}

int execvpe(const char* file, char* const argv[], char* const envp[]) noexcept {
  return Execute(envp, [=] { return TW_NEXT(execvpe)(file, argv, envp); });
}

int fexecve(int fd, char* const argv[], char* const envp[]) noexcept {
  return Execute(envp, [=] { return TW_NEXT(fexecve)(fd, argv, envp); });
}

int execveat(int fd, const char* path, char* const argv[], char* const envp[],
             int flags) noexcept {
  return Execute(
      envp, [=] { return TW_NEXT(execveat)(fd, path, argv, envp, flags); });
}

int execv(const char* path, char* const argv[]) noexcept {
  return execve(path, argv, environ);
}

int execvp(const char* file, char* const argv[]) noexcept {
  return execvpe(file, argv, environ);
}

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = ExecList(execve, path, first, rest, false);
  va_end(rest);
  return result;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = ExecList(execve, path, first, rest, true);
  va_end(rest);
  return result;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = ExecList(execvpe, file, first, rest, false);
  va_end(rest);
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
