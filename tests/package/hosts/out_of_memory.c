/* Makes the library throw and catch, in a program with no C++ runtime. */

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <tickwell/tickwell.h>

static char huge_name[64 << 20];

int main(void) {
  const tw_function function = {.size = sizeof(function), .name = huge_name};
  const struct rlimit no_more = {0, 0};
  tw_vm* vm = NULL;
  memset(huge_name, 'a', sizeof(huge_name) - 1);
  if (tw_vm_create(NULL, &vm) != TW_OK) return 1;
  if (setrlimit(RLIMIT_AS, &no_more) != 0) return 1;
  tw_function_define(vm, 1, &function);
  return puts(tw_last_error()) < 0;
}
