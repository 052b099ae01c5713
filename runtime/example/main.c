/* example_vm PROGRAM [PROFILE]: runs a program, and saves its profile. */

#include <stdio.h>
#include <stdlib.h>

#include "runtime/example/vm.h"

static Vm the_vm;

static int TickwellFailed(void) {
  fprintf(stderr, "%s\n", tw_last_error());
  return 1;
}

static void Run(Vm* vm, char* text) {
  RunPhase(vm, kParsing, Parse, text);
  if (vm->has_failed) return;
  Word* entry = FindWord(vm, "main");
  if (entry == NULL) return Complain(vm, 1, "there is no word `main`", "");
  Collect(vm, NULL); /* Makes the first call stack and code space. */
  if (!vm->has_failed) Interpret(vm, entry);
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    fprintf(stderr, "usage: %s PROGRAM [PROFILE]\n", argv[0]);
    return 2;
  }
  FILE* file = fopen(argv[1], "r");
  if (file == NULL) {
    perror(argv[1]);
    return 1;
  }
  char* text = NULL;
  size_t capacity = 0;
  const bool has_text = getdelim(&text, &capacity, '\0', file) > 0;
  fclose(file);

  the_vm.path = argv[1];
  tw_profile* profile = NULL;
  if (!AttachProfiler(&the_vm) ||
      (argc == 3 && tw_profile_start(NULL, &profile) != TW_OK)) {
    return TickwellFailed();
  }
  char nothing = '\0';
  Run(&the_vm, has_text ? text : &nothing);
  free(text);
  if (profile != NULL && (tw_profile_stop(profile) != TW_OK ||
                          tw_profile_save(profile, argv[2], NULL) != TW_OK)) {
    return TickwellFailed();
  }
  tw_profile_free(profile);
  DetachProfiler(&the_vm);
  return the_vm.has_failed;
}
