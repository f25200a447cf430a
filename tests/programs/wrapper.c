/* A library that uses CUDA only if it is there, and keeps an entry point under its own name. */

#include <stdlib.h>

extern int cudaDeviceSynchronize(void) __attribute__((weak));
int (*cuInit)(unsigned flags);

static int start_nothing(unsigned flags) { return (int)flags; }

void wrap(void) {
  if (cuInit != NULL || cudaDeviceSynchronize != NULL) abort();
  cuInit = start_nothing;
}
