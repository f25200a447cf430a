/* Makes the calls of old_runtime.c with a live stream and a destroyed one, and prints each status.
 */

#include <stdio.h>

#include "old_runtime.h"

int main(void) {
  void* live = NULL;
  void* destroyed = NULL;
  cuStreamCreate(&live, 0);
  cuStreamCreate(&destroyed, 0);
  cuStreamDestroy_v2(destroyed);

  /* The destroyed one is where CUDA 13 has the stream. */
  printf("%d ", cudaMemcpyBatchAsync(NULL, NULL, NULL, 0, NULL, NULL, 0, destroyed, live));
  printf("%d ", cudaMemcpy3DBatchAsync(0, NULL, NULL, (size_t)destroyed, live));
  printf("%d\n", cudaMemPrefetchAsync(NULL, 0, 0, live));

  printf("%d ", cudaMemcpyBatchAsync(NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, destroyed));
  printf("%d ", cudaMemcpy3DBatchAsync(0, NULL, NULL, 0, destroyed));
  printf("%d\n", cudaMemPrefetchAsync(NULL, 0, 0, destroyed));
  return cuStreamDestroy_v2(live);
}
