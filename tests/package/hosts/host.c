/* Profiles its own use of the hash table into out.tw. */

#include <stdio.h>
#include <tickwell/tickwell.h>
#include <time.h>

int count_remainders(int divisor);

int main(void) {
  tw_profile* profile = NULL;
  if (tw_profile_start(NULL, &profile) != TW_OK) {
    puts(tw_last_error());
    return 1;
  }
  int count = 0;
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 4;) {
    count = count_remainders(1009);
  }
  printf("%d remainders\n", count);
  const tw_status saved = tw_profile_save(profile, "out.tw", NULL);
  tw_profile_free(profile);
  return saved != TW_OK;
}
