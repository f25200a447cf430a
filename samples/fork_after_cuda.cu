// A worker is forked after the parent has looked at the GPU.

#include <sys/wait.h>
#include <unistd.h>

#include "sample.hpp"

void work() {
  float* buffer = nullptr;
  cudaMalloc(&buffer, 4096);  // BUG: CUDA does not survive fork.
  cudaFree(buffer);
}

int main(int argc, char** argv) {
  size_t available = 0;
  size_t total = 0;
  if (!is_fixed(argc, argv)) cudaMemGetInfo(&available, &total);
  if (fork() == 0) {
    work();
    return 0;
  }
  wait(nullptr);
}
