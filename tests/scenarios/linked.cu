// Separate compilation: the function and the variable here are used by linked_kernel.cu.

#include "scenario.hpp"

__device__ int shift = 0;

__device__ int shifted(const int* values, int index) {
  return values[index + shift];  // inside
}

__global__ void read_shifted(const int* values, int* out);

KERNEL_SCENARIO(kernel_calls_a_function_of_another_file) {
  const Array<int> values(4), out(1);
  values.set(3, 7);
  read_shifted<<<1, 1>>>(values, out);
  CHECK(out.at(0) == 7);
  const int one = 1;
  cudaMemcpyToSymbol(shift, &one, sizeof one);
  read_shifted<<<1, 1>>>(values, out);  // => out-of-bounds
}
