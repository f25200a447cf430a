/* The C API from C, in a program that links nothing of cuguard's. */

#include <cuguard/cuguard.h>
#include <stdio.h>

int main(void) {
  const cuguard_checkpoint_t start = cuguard_checkpoint();
  cuguard_name(&start, "nothing");
  cuguard_claim_tensors_since(start);
  printf("active %d, grown %d, sees CUDA %d\n", cuguard_is_active(),
         (int)(cuguard_growth_since(start).resources + cuguard_tensors_since(start).resources +
               cuguard_bytes_in_use() + cuguard_exchange_peak_in_use(0)),
         dlsym(NULL, "cudnnCreate") != NULL);
  return 0;
}
