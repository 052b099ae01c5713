#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/example/vm.h"

void Collect(Vm* vm, void* unused) {
  (void)unused;
  vm->is_moving = 1;
  Call* old_calls = vm->calls;
  uint8_t* old_space = vm->code_space;
  Call* calls = malloc(kMaxCalls * sizeof(Call));
  uint8_t* space =
      mmap(NULL, kCodeSpaceBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (calls == NULL || space == MAP_FAILED) {
    free(calls);
    return Complain(vm, 0, "out of memory", "");
  }
  vm->calls = calls;
  vm->code_space = space;
  if (old_space != NULL) {
    memcpy(calls, old_calls, vm->call_count * sizeof(Call));
    memcpy(space, old_space, vm->code_used);
    for (int i = 0; i < vm->word_count; ++i) {
      if (vm->words[i].code_bytes != 0) {
        ReportMovedCode(vm, &vm->words[i], old_space);
      }
    }
    munmap(old_space, kCodeSpaceBytes);
  }
  free(old_calls);
  vm->is_moving = 0;
}
