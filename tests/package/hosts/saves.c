/* saves COMMAND FILE...: profiles a library's function, runs the command, and
 * then saves each file. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwell/tickwell.h>

void in_library(tw_status (*sample)(const void*, uint64_t));

int main(int count, char** arguments) {
#ifdef WANTS_PAGE
  tw_format_html();
#endif
  const tw_profile_options options = {.size = sizeof(options),
                                      .engine = TW_ENGINE_MANUAL};
  tw_profile* profile = NULL;
  if (tw_profile_start(&options, &profile)) return 1;
  in_library(tw_sample);
  if (system(arguments[1]) != 0) return 1;
  for (int i = 2; i < count; ++i) {
    if (tw_profile_save(profile, arguments[i], NULL)) puts(tw_last_error());
  }
}
