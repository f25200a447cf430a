/* Calls the runtime as a program of the major release RELEASE does, and cuDNN 8. With LIBRARY, it
 * is the library that such a program is linked with, whose functions the simulated device replaces.
 */

#include <stdio.h>
#include <string.h>

#ifdef LIBRARY
#define FUNCTION(name, ...) \
  int name() { return 999; }
// NOLINTBEGIN(readability-identifier-naming)
int cudnnGetTensorNdDescriptor(void* tensor, int room, int* type, int* rank) {
  *rank = *(int*)tensor;
  return 0;
}
size_t cudnnGetVersion(void) { return 8907; }
// NOLINTEND(readability-identifier-naming)
#else
#define FUNCTION(name, ...) int name(__VA_ARGS__);
#endif

#if RELEASE == 11
#define GET_PROPERTIES cudaGetDeviceProperties
enum { kPropertiesSize = 728 };
#else
#define GET_PROPERTIES cudaGetDeviceProperties_v2
enum { kPropertiesSize = 1032 };
#endif

FUNCTION(GET_PROPERTIES, void* properties, int device)
FUNCTION(cudaRuntimeGetVersion, int* version)
FUNCTION(cudaStreamGetCaptureInfo_v2, void* stream, int* status, void*, void*, void*, void*)
FUNCTION(cudaMallocManaged, void** block, size_t size, unsigned flags)
FUNCTION(cudaMemPrefetchAsync, void* block, size_t size, int device, void* stream)
FUNCTION(cudaMemRangeGetAttribute, int* value, size_t room, int name, void* block, size_t size)
FUNCTION(cudaFree, void* block)
FUNCTION(cudnnCreate, void** handle)
FUNCTION(cudnnScaleTensor, void* handle, void* tensor, void* data, void* factor)
FUNCTION(cudnnRNNSetClip, void* handle, void* network, int mode, int nans)
FUNCTION(cudnnDestroy, void* handle)

#ifndef LIBRARY
int main(void) {
  enum { kMajorAt = 360 / 4, kMultiprocessorsAt = 388 / 4, kLastPrefetch = 4 };
  _Alignas(8) int properties[300];
  int version = 0;
  int capture = -1;
  int place = 0;
  void* block = NULL;
  for (int i = 0; i < 300; ++i) properties[i] = -1;
  int failures = GET_PROPERTIES(properties, 0) + cudaRuntimeGetVersion(&version);
  failures += cudaStreamGetCaptureInfo_v2(NULL, &capture, NULL, NULL, NULL, NULL);
  failures += cudaMallocManaged(&block, 64, 1) + cudaMemPrefetchAsync(block, 64, -1, NULL);
  failures += cudaMemRangeGetAttribute(&place, sizeof place, kLastPrefetch, block, 64);
  printf("failures=%d release=%d major=%d multiprocessors=%d after=%d capture=%d place=%d\n",
         failures, version / 1000, properties[kMajorAt], properties[kMultiprocessorsAt],
         properties[kPropertiesSize / 4], capture, place);

  void* handle = NULL;
  int rank = 4;
  float factor = 1;
  cudnnCreate(&handle);
  printf("scaled=%d\n", cudnnScaleTensor(handle, &rank, block, &factor));
  printf("clipped=%d\n", cudnnRNNSetClip(handle, NULL, 0, 0));  // It is gone in cuDNN 9.
  cudnnDestroy(handle);
  return cudaFree(block);
}
#endif
