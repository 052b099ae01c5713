/* A C program, with no `new`, that exits with the result of a plugin's Run.
 * First it checks that no first call of a wrapper clears the loader's error. */

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

int main(int count, char** arguments) {
  static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  void* volatile block = dlopen("/no/such/file", RTLD_NOW);
  block = memalign(64, 64);
  free(block);
  if (pthread_rwlock_rdlock(&lock) != 0 || dlerror() == 0) return 3;

  void* plugin = count == 2 ? dlopen(arguments[1], RTLD_NOW) : 0;
  return plugin ? ((int (*)(void))dlsym(plugin, "Run"))() : 2;
}
