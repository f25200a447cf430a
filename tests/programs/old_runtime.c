/* Stands in for the functions of CUDA 12.8's runtime whose parameters CUDA 13 changed. Each fails
 * unless it gets its stream. Without RELEASE, it does not say which release it is. */

#include "old_runtime.h"

static int expect_stream(const void* stream) { return stream != NULL ? 0 : 400; }

#ifdef RELEASE
int cudaRuntimeGetVersion(int* version) {
  *version = RELEASE;
  return 0;
}
#endif

/* The driver's part. */
int cuStreamCreate(void** stream, unsigned flags) {
  static char streams[2];
  static int made;
  *stream = &streams[made++];
  return 0;
}

int cuStreamDestroy_v2(void* stream) { return 0; }

int cudaMemcpyBatchAsync(void* to, void* from, void* sizes, size_t count, void* attributes,
                         void* indexes, size_t attribute_count, void* failed, void* stream) {
  return expect_stream(stream);
}

int cudaMemcpy3DBatchAsync(size_t count, void* copies, void* failed, unsigned long long flags,
                           void* stream) {
  return expect_stream(stream);
}

int cudaMemPrefetchAsync(void* memory, size_t size, int device, void* stream) {
  return expect_stream(stream);
}
