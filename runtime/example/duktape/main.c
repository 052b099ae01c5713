/* A JavaScript shell on Duktape: duk [--prof] SCRIPT. A script has print(text),
 * and startProfile() to profile the rest of its run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/example/duktape/profiling.h"
#include "tickwell/tickwell.h"

static void ExitOn(const char* problem) {
  if (!problem) return;
  fprintf(stderr, "duk: %s\n", problem);
  exit(1);
}

static duk_ret_t Print(duk_context* context) {
  puts(duk_to_string(context, 0));
  return 0;
}

static duk_ret_t StartProfileFromScript(duk_context* context) {
  (void)context;
  if (StartProfile()) ExitOn(tw_last_error());
  return 0;
}

static void PushFile(duk_context* context, const char* path) {
  FILE* file = fopen(path, "rb");
  char* text = NULL;
  size_t room = 0;
  const ssize_t size = file ? getdelim(&text, &room, '\0', file) : 0;
  if (!file || ferror(file)) {
    perror(path);
    exit(1);
  }
  duk_push_lstring(context, text, size > 0 ? size : 0);
  free(text);
  fclose(file);
}

int main(int count, char** arguments) {
  const int wants_profile = count == 3 && strcmp(arguments[1], "--prof") == 0;
  if (count != 2 + wants_profile) ExitOn("usage: duk [--prof] SCRIPT");
  duk_context* context = duk_create_heap_default();
  if (!context) ExitOn("out of memory");
  if (AttachProfiler(context)) ExitOn(tw_last_error());
  const duk_function_list_entry globals[] = {
      {"print", Print, 1}, {"startProfile", StartProfileFromScript, 0}, {0}};
  duk_push_global_object(context);
  duk_put_function_list(context, -1, globals);

  if (wants_profile && StartProfile()) ExitOn(tw_last_error());
  PushFile(context, arguments[count - 1]);
  duk_push_string(context, arguments[count - 1]);
  const int has_failed = duk_pcompile(context, 0) || duk_pcall(context, 0);
  fflush(stdout);
  if (FinishProfile()) ExitOn(tw_last_error());
  ExitOn(has_failed ? duk_safe_to_stacktrace(context, -1) : NULL);
}
