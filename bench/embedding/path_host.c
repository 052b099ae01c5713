#include "tickwell/tickwell.h"

int main(void) {
  const tw_profile_options options = {.size = sizeof(options),
                                      .path = "profile.tw"};
  tw_profile* profile = NULL;
  return tw_profile_start(&options, &profile) || tw_profile_stop(profile);
}
