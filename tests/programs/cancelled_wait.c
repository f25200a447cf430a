/* A thread is cancelled while it waits inside a CUDA call. With LIBRARY, this is that runtime. */

#include <pthread.h>
#include <stdio.h>

// NOLINTNEXTLINE(readability-identifier-naming)
int cudaDeviceSynchronize(void);

#ifdef LIBRARY
int cudaDeviceSynchronize(void) {
  pthread_testcancel();
  return 0;
}
#else
static void* wait_for_device(void* unused) {
  pthread_cancel(pthread_self());
  cudaDeviceSynchronize();
  return unused;
}

int main(void) {
  pthread_t thread = 0;
  void* result = NULL;
  pthread_create(&thread, NULL, wait_for_device, NULL);
  pthread_join(thread, &result);
  puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}
#endif
