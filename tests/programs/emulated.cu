// Kernels at the edges of what the emulator does: `emulated NAME` launches one, and prints the
// status of the sync that follows. It fails, and leaks, if the kernel has not written its result.

#include <sys/mman.h>

#include <cstdio>
#include <string>

__global__ void print(int* out) {
  printf("%d|%5.2f|%s|%c|%lx|%%\n", -3, 2.5, "text", 'c', 1UL << 40);
  *out = 1;
}

__global__ void sample_texture(int* out) {
  asm volatile("tex.1d.v4.s32.s32 {%0, %0, %0, %0}, [%1, {0}];" : "=r"(*out) : "l"(0UL));
}

__global__ void spin(volatile int* out) {
  while (*out == 0) continue;
}

__global__ void wait_at_two_barriers() { asm volatile("bar.sync %0;" ::"r"(threadIdx.x / 32)); }

__global__ void write_through(int* const* pointer) { **pointer = 1; }

int main(int /*argc*/, char** argv) {
  const std::string name = argv[1];
  int* out = nullptr;
  cudaMallocManaged(&out, 16);
  *out = 0;
  if (name == "print") print<<<1, 1>>>(out);
  if (name == "texture") sample_texture<<<1, 1>>>(out);
  if (name == "spin") spin<<<4, 64>>>(out);  // => spin
  if (name == "deadlock") wait_at_two_barriers<<<1, 64>>>();
  if (name == "unmapped") {
    void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cudaHostRegister(page, 4096, 0);
    *reinterpret_cast<void**>(out + 2) = page;
    munmap(page, 4096);
    write_through<<<1, 1>>>(reinterpret_cast<int**>(out + 2));
  }
  if (name == "gap") cudaDeviceFlushGPUDirectRDMAWrites({}, {});
  if (name == "gap" || name == "no-gap") {
    cudaMemset(nullptr, 0, 16);
    cudaFreeHost(out);
    return 0;
  }
  std::printf("launched\n");
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  if (*out != 1) return 1;
  cudaFree(out);
}
