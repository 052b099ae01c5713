/* short_threads COUNT: starts and joins that many threads, one at a time. */

#include <pthread.h>
#include <stdlib.h>

static void* Nothing(void* unused) { return unused; }

int main(int count, char** arguments) {
  for (int left = count > 1 ? atoi(arguments[1]) : 0; left > 0; --left) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, Nothing, NULL) != 0) return 1;
    pthread_join(thread, NULL);
  }
  return 0;
}
