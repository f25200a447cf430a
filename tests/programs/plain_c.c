/* The C API from C, in a program that links nothing of cuguard's. */

#include <cuguard/cuguard.h>
#include <stdio.h>

int main(void) {
  const cuguard_checkpoint_t start = cuguard_checkpoint();
  cuguard_name(&start, "nothing");
  printf("active %d, grown %d, sees CUDA %d\n", cuguard_is_active(),
         (int)cuguard_growth_since(start).resources, dlsym(NULL, "cudnnCreate") != NULL);
  return 0;
}
