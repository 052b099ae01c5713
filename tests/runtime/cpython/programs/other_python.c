/* Exports what a CPython does, but is none that Tickwell can read: the version
 * is from the future, or with an argument, the objects have another size. */

#include <stdlib.h>
#include <time.h>

unsigned long Py_Version = 0x036300f0;
char PyCode_Type[512];

__attribute__((noinline)) void Py_Initialize(void) {
  while (clock() < CLOCKS_PER_SEC / 10) {
  }
}

const char* Py_GetVersion(void) {
  return Py_Version == 0x036300f0 ? "3.99.0 (main)" : "3.13.0 (main)";
}

static void ChooseVersion(int count, char** words, char** environment) {
  (void)words;
  (void)environment;
  if (count > 1) Py_Version = 0x030d00f0;
}
/* Before any library's constructor. */
__attribute__((section(".preinit_array"),
               used)) static void (*const choose)(int, char**,
                                                  char**) = ChooseVersion;

int main(void) {
  Py_Initialize();
  return EXIT_SUCCESS;
}
