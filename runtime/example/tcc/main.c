/* Compiles a C file into memory with libtcc, runs its main function under the
 * profiler, and prints the report: run_c FILE. It shows the code map on a real
 * compiler. libtcc lists no static function, so the file must have none. */
#include <libtcc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tickwell/tickwell.h"

typedef struct Program {
  const char* path;
  TCCState* compiler;
  uintptr_t start;
  uintptr_t end;
  tw_vm* vm;
} Program;

static void ExitIf(int has_failed, const char* problem) {
  if (!has_failed) return;
  fprintf(stderr, "run_c: %s\n", problem ? problem : tw_last_error());
  exit(1);
}

static void EndAtSymbol(void* context, const char* name, const void* address) {
  (void)name;
  tw_code* code = context;
  const uintptr_t distance = (uintptr_t)address - code->start;
  if (distance != 0 && distance < code->length) code->length = distance;
}

/* libtcc gives no sizes, so a function lasts until the next symbol. */
static void AddSymbol(void* context, const char* name, const void* address) {
  const Program* program = context;
  const uintptr_t start = (uintptr_t)address;
  if (start < program->start || start >= program->end) return;
  const tw_function function = {
      .size = sizeof(function), .name = name, .resource = program->path};
  tw_code code = {.size = sizeof(code),
                  .start = start,
                  .length = program->end - start,
                  .function = &function,
                  .tier = "tcc",
                  .unwind = TW_UNWIND_FRAME_POINTER};
  tcc_list_symbols(program->compiler, &code, EndAtSymbol);
  tw_code_add(program->vm, &code);
}

static void ListCode(void* user, tw_vm* vm) {
  Program* program = user;
  program->vm = vm;
  tcc_list_symbols(program->compiler, program, AddSymbol);
}

static Program Compile(const char* path) {
  TCCState* compiler = tcc_new();
  ExitIf(!compiler || tcc_set_output_type(compiler, TCC_OUTPUT_MEMORY) < 0 ||
             tcc_add_file(compiler, path) < 0,
         "cannot compile the file");
  const int size = tcc_relocate(compiler, NULL);
  ExitIf(size < 0, "cannot link the file");
  void* memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ExitIf(memory == MAP_FAILED || tcc_relocate(compiler, memory) < 0,
         "cannot load the code");
  return (Program){path, compiler, (uintptr_t)memory, (uintptr_t)memory + size};
}

int main(int count, char** arguments) {
  ExitIf(count != 2, "usage: run_c FILE");
  Program program = Compile(arguments[1]);
  int (*run)(void) = tcc_get_symbol(program.compiler, "main");
  ExitIf(!run, "the file has no main function");

  const tw_vm_options options = {
      .size = sizeof(options), .user = &program, .list = ListCode};
  tw_profile* profile;
  ExitIf(
      tw_vm_create(&options, &program.vm) || tw_profile_start(NULL, &profile),
      NULL);
  const int exit_code = run();
  fflush(stdout);
  ExitIf(tw_profile_stop(profile) ||
             tw_profile_save_as(profile, tw_format_text(), "-"),
         NULL);
  return exit_code;
}
